import { BadAnswer } from '../../../models/errors.ts';
import { storable } from '../../../platform/markdown/limits.ts';
import { plainText } from '../../../platform/markdown/plain-text.ts';
import { fold } from '../../../platform/text/fold.ts';
import { addsNegation, keepsToFacts, shared, sharesEnough, stemsOf } from '../../../platform/text/support.ts';
import { echoes, isChinese, phraseFinder, stem, wordsOf } from '../../../platform/text/words.ts';
import { isEntityName } from '../../graph/index.ts';
import {
  type Findings,
  MOST_SOURCES,
  type Reading,
  SECTIONS,
  type Section,
  type Source,
  type Statement,
} from '../digest.ts';
import { type LooseEnd, looseEnds } from '../loose-ends.ts';
import { joinFindings } from './findings.ts';

export const MAX_STATEMENT_CHARS = 200;
export const MAX_TOPICS = 5;
export const MAX_TOPIC_CHARS = 30;

/** An ideograph says as much as three letters, and a small model spends two or three tokens on it. */
const CHINESE_LENGTHS = { statement: 70, topic: 12 };
const MIXED_LENGTHS = { statement: 140, topic: MAX_TOPIC_CHARS };

/** Ollama's grammar can end a string a few characters short of its limit. */
const CUT_MARGIN_CHARS = 10;

/** Sources with fewer terms than this between them are their own summary. */
const FEW_TERMS = 8;

/** A statement as the model made it. Sources are numbered from 1. */
export interface Claim {
  sources: number[];
  text: string;
}

export type DigestAnswer = Partial<Record<Section, Claim[]>> & { topics?: string[] };

export interface Rules {
  /** All that the model was told beside the sources. */
  instructions: string;
  /** The sections that tell of what is still open, and what a source must hold for each. */
  open: Partial<Record<Section, LooseEnd[]>>;
}

/** The most characters of a statement and of a topic, which bound the time that a looping model takes. */
export function lengthsFor(sources: Source[]): { statement: number; topic: number } {
  const chinese = sources.map(({ text }) => isChinese(plainText(text)));
  if (!chinese.includes(true)) return { statement: MAX_STATEMENT_CHARS, topic: MAX_TOPIC_CHARS };
  return chinese.includes(false) ? MIXED_LENGTHS : CHINESE_LENGTHS;
}

/**
 * Keeps the statements that their sources support. Shared words show that a statement is about what it cites. They
 * do not prove it true: who did what to whom is the model's word.
 */
export function groundFindings(answer: DigestAnswer, { sources }: Reading, rules: Rules): Findings {
  const shown = sources.map((source) => ({ ...source, text: plainText(source.text) }));
  const lengths = lengthsFor(sources);
  const inSources = phraseFinder(wholeText(shown));
  const isEcho = (text: string) => echoes(text, rules.instructions, inSources);

  const statements: Statement[] = [];
  for (const section of SECTIONS) {
    // More than is asked for matters only when a server ignores `format`.
    for (const claim of answer[section]?.slice(0, MOST_SOURCES) ?? []) {
      const text = plainLine(claim.text, lengths.statement);
      if (!/\p{L}/u.test(text) || isEcho(text)) continue;
      const cited = shown.filter((_, index) => claim.sources.includes(index + 1));
      const noteIds = supporters(text, cited, rules.open[section]).flatMap((source) => source.noteIds);
      if (noteIds.length > 0) statements.push({ section, text, noteIds });
    }
  }

  if (!statements.some(({ section }) => section === 'points') && shown.some(({ text }) => text.trim() !== '')) {
    throw new BadAnswer('ungrounded', 'The model made no point that the text supports.');
  }
  return { statements: withoutRepeats(statements), topics: topicsIn(answer.topics ?? [], lengths.topic, inSources) };
}

/** Keeps the first of statements that say the same. One that says exactly the same hands its citations on. */
export function withoutRepeats(statements: Statement[]): Statement[] {
  const kept: (Statement & { terms: Set<string> })[] = [];
  for (const statement of statements) {
    const terms = stemsOf(statement.text);
    const isPoint = statement.section === 'points';
    // A point may well tell of the matter that a question leaves open.
    const rivals = kept.filter(({ section }) => (section === 'points') === isPoint);
    const alike = rivals.filter(
      ({ text }) => !addsNegation(statement.text, text) && !addsNegation(text, statement.text),
    );
    const earlier = alike.find((other) => shared(terms, other.terms).length === terms.size);
    if (!earlier) kept.push({ ...statement, terms });
    else if (earlier.terms.size === terms.size) earlier.noteIds = [...earlier.noteIds, ...statement.noteIds];
  }
  return kept.map(({ section, text, noteIds }) => ({ section, text, noteIds: [...new Set(noteIds)] }));
}

function wholeText(sources: Source[]): string {
  return sources.map(({ label, text }) => `${label}\n${text}`).join('\n');
}

/** The sources' own words as points, if they say so little that nothing need be left out. */
export function quotedFindings({ sources }: Reading): Findings | undefined {
  const texts = sources.map(({ text }) => plainText(text));
  const words = [...stemsOf(texts.join('\n'))].filter((term) => /\p{L}/u.test(term));
  if (words.length >= FEW_TERMS) return undefined;
  const statements = sources.flatMap(({ noteIds }, index) => {
    const text = plainLine(texts[index] ?? '', MAX_STATEMENT_CHARS);
    return text === '' ? [] : { section: 'points' as const, text, noteIds };
  });
  return joinFindings([{ statements, topics: [] }]);
}

/** The cited sources that lend the statement support, or none if together they do not bear it out. */
function supporters(text: string, cited: Source[], open?: LooseEnd[]): Source[] {
  const evidenceIn = (source: Source) =>
    open ? open.flatMap((kind) => looseEnds(source.text, kind)).join('\n') : wholeText([source]);
  const candidates = cited.filter(evidenceIn);

  const terms = stemsOf(text);
  const lent = new Map(candidates.map((source) => [source, shared(terms, stemsOf(evidenceIn(source)))]));
  const ranked = [...lent].sort(([, a], [, b]) => b.length - a.length);
  const covered = new Set<string>();
  const lending = ranked
    .filter(([source, common]) => {
      const adds = common.filter((term) => !covered.has(term));
      if (adds.length === 0 && !sharesEnough(text, evidenceIn(source))) return false;
      for (const term of adds) covered.add(term);
      return true;
    })
    .map(([source]) => source);

  const whole = wholeText(lending);
  const borneOut =
    sharesEnough(text, whole) && keepsToFacts(text, whole, false) && (open || !addsNegation(text, whole));
  const isOpen = !open || sharesEnough(text, lending.map(evidenceIn).join('\n'));
  return borneOut && isOpen ? cited.filter((source) => lending.includes(source)) : [];
}

/** One line without markup or citation marks. The grammar ends a long one in mid-word, so its last clause goes. */
export function plainLine(claim: string, most: number): string {
  const characters = [...storable(claim.slice(0, 4 * most).replace(/[\s\p{Cc}]+/gu, ' '))];
  const start = characters.slice(0, most).join('');
  const text = characters.length < most - CUT_MARGIN_CHARS ? start : withoutLastClause(start);
  return plainText(text)
    .replace(/ ?(?:\[\d+(?:, ?\d+)*\]|[(（](?:sources?|来源) ?[\d, ]+[)）])/gi, '')
    .replace(/^(?:(?:[-*+>•]|#+|\d+[.)]|\[[ x]\]|todo:) +)+/i, '')
    .trim();
}

function withoutLastClause(text: string): string {
  return /^.*(?:[.!?](?= |$)|[。！？]|(?=[,;] |[，；]))/s.exec(text)?.[0] ?? text.replace(/ [!-~]*$|.$/u, '…');
}

function topicsIn(topics: string[], most: number, inSources: (phrase: string) => boolean): string[] {
  const kept = new Map<string, string>();
  for (const topic of topics.slice(0, MOST_SOURCES)) {
    // The grammar cut it off.
    if ([...topic].length >= most) continue;
    const name = plainLine(topic, MAX_STATEMENT_CHARS).replace(/^[#"“「]+|["”」.,:?!。，？！]+$/g, '');
    const key = wordsOf(name).map(stem).join(' ');
    if (isEntityName(name) && stemsOf(name).size > 0 && inSources(name) && !kept.has(key)) kept.set(key, fold(name));
  }
  return [...kept.values()].slice(0, MAX_TOPICS);
}
