import { addsNegation } from '../../../platform/text/support.ts';
import { chineseWords } from '../names/chinese-words.ts';
import { isEnglishWord } from '../names/english-words.ts';
import { isEntityName } from '../names/entity-names.ts';
import { seenText } from '../names/marked.ts';
import type { Span } from '../names/mentions.ts';
import type { Mention } from '../names/names.ts';
import { quoter, sentencesOf } from '../names/quotes.ts';
import { entityKey, GENERIC_KIND } from './extraction.ts';
import { DECIDED, LOCATED, PREFERS, RELATED, WORDINGS, type Wording } from './relation-wording.ts';
import { acts, NAME, Subjects } from './subjects.ts';

/** A relation that the wording of a sentence suggests. It is believed once the model confirms it. */
export interface Claim {
  /** Null where the note speaks of its own subject or its writer. */
  source: Mention | null;
  relation: string;
  target: Mention;
  quote: string;
}

export const MAX_CLAIMS = 8;

/** A subject and its verb, with no further clause before the name that follows. */
const PREDICATE = new RegExp(
  `^(?:(?:[Tt]he )?${NAME}(?:,[^.]*?,|,(?= (?:is|was) ))?) (?:(?:is|was|are) (?:an?|the|one) (?!.*(?:\\b(?:that|which|who|whose|where|when|because)\\b|[;:]))|(?:(?:is|was|has) )?[a-z]{2,}(?:s|ed)\\b(?: [a-z]+){0,3} $)`,
);
/** Between two names, as in "Apple's Siri" and "Ada of Northwind". */
const BELONGS = /^(?:['’]s (?:[a-z]+ )?| of (?:the )?|, (?:an?|the) (?:[a-z-]+ ){1,3}(?:of|in|by) (?:the )?)$/;
/** After the object of a relation, as in "in Setesdal, in southern Norway". */
const WITHIN = /^(?: [a-z]+)?,? (?:in|within) (?:the )?(?:[a-z-]+ )?(?:of )?$/;
/** Past this many words, or in a long aside, a name is as often about something else. */
const NEAR_WORDS = 16;
const isPredicate = (outline: string) =>
  PREDICATE.test(outline) &&
  outline.split(' ').length <= (/ (?:is|was) .*,/.test(outline) ? NEAR_WORDS * 0.75 : NEAR_WORDS);
/** As in "is a Danish film", where the name describes the subject. */
const IS_A = / (?:is|was) an? (?:[a-z\d-]+ ){0,2}$/;
const BEGINS_A_CLAUSE = /^ (?!and|in|at|for)[a-z]/;
const IN_A_LIST = /^(?:,? and |, | ?[、和与] ?)(?:the )?$/;
const UNSURE =
  /\?|？|\b(?:if|whether|unless|would(?! rather)|could|might|should|suppose|maybe|used to|wants? to|hopes? to)\b|如果|假如|是否|可能|打算/i;
/** What somebody prefers or decides on is seldom a name. */
const CHOICE = new RegExp(
  String.raw`(?<=\b(?:${PREFERS.replace('likes|loves|', '')}|${DECIDED}) (?:the |an? )?)(?!(?:to|using|working|the|an?|it|that|this)\b)[a-z][\w-]+(?: [a-z][\w-]+){0,2}?(?=[.,;!]|$| (?:over|to|for|in|on|when|because|and|as|instead|rather|than|with)\b)|(?<=(?:喜欢|偏[好爱])[喝吃用]?)(?![喝吃用])\p{sc=Han}{2,4}(?=[。，]|$)`,
  'gu',
);
/** In Chinese no capital marks an employer or a town, but the words around it do. */
const WHEREABOUTS =
  /(?<=[就任供]职于|入职了?|跳槽[到去]了?|住在|定居[在于]?|搬[到去]了?)(?![了在于])\p{sc=Han}{2,8}(?=[。，；]|$)|(?<=在)\p{sc=Han}{2,8}?(?=工作|上班|实习|任职|担任)/gu;
const TOOL = /(?<=\b(?:uses|depends on|switched to) )[a-z][a-z\d]{2,}\b(?![-_])/g;

/** The things that only a sentence's wording marks as its object. */
function objectsIn(seen: string, sentence: Span, named: Mention[], quoteAround: (span: Span) => string | undefined) {
  const text = seen.slice(sentence.start, sentence.end).trimEnd();
  const tools = [...text.matchAll(TOOL)].filter(([word]) => !isEnglishWord(word));
  const places = [...text.matchAll(WHEREABOUTS)].filter(([words]) =>
    chineseWords(words).some(({ tag }) => /^(?:n[rstz]|x)/.test(tag)),
  );
  return [...text.matchAll(CHOICE), ...tools, ...places].flatMap(({ 0: label, index }): Mention[] => {
    const [start, end] = [sentence.start + index, sentence.start + index + label.length];
    const quote = quoteAround({ start, end });
    if (!quote || !isEntityName(label) || named.some((other) => other.start < end && start < other.end)) return [];
    return [{ start, end, key: entityKey(label), label, kind: GENERIC_KIND, quote, foundBy: 'model', doubtful: true }];
  });
}

const withoutMarkup = (text: string) =>
  text
    .replace(/\]\(\0*\)|[\0[\]*_`|"“”「」《》]|==|^#+ /g, '')
    .replace(/\s+/g, ' ')
    .replace(/::/, ':')
    .replace(/\b(s?he|who)['’]s\b/gi, '$1 is')
    .replace(/\b(i|we)['’](?:m|re|ve)\b/gi, '$1 are');
const withoutAsides = (outline: string) => outline.replace(/ ?[(（][^()（）]*[)）]/g, '');

/** In "uses Mei's laptop" and "by American singer Ada", the object is yet to come. */
const qualifies = (after: string, isLast: boolean) =>
  /^(?:['’]s\b|-| ?的)/.test(after) ||
  (!isLast && /^ (?:(?!(?:and|but|in|at|on|for|with|to|as|over|from|of|while)\b)[a-z-]+ ){0,3}$/.test(after));

/** "In Lyon, France." A list would go on. */
const isAddress = (before: string, between: string, after: string) =>
  /\b(?:in|near|within) (?:the )?$/.test(before) &&
  between === ', ' &&
  /^(?:[.;)]|$|, (?!and|or)(?:[a-z]|$)| (?:in|on|to)\b)/.test(after);

const isProper = ({ label, doubtful }: Mention) => !doubtful && /^\p{Lu}/u.test(label);

type Statement = [subject: Mention | null, wording: Wording, object: Mention];

/** What one sentence may state. `gaps` are the words before each of its names, and after the last. */
function* statementsOf(names: Mention[], gaps: string[], subjects: Subjects): Generator<Statement> {
  let last: Statement | undefined;
  for (const [at, object] of names.entries()) {
    const before = withoutAsides(gaps.slice(0, at + 1).join(NAME));
    if (/[(（]/.test(before)) continue;
    const [gap, after] = [before.slice(before.lastIndexOf(NAME) + 1), gaps[at + 1] ?? ''];
    const wording = WORDINGS.find((each) => each.before.test(gap) && (each.after?.test(after) ?? true));
    const isObject = Boolean(wording?.after) || !qualifies(after, at === names.length - 1);
    const [topic, previous] = [subjects.topic, names[at - 1]];
    const isDenied = addsNegation(before.replace(/.*(?:[,，]|\bbut\b)/, ''), '');
    const subject = wording && !isDenied ? subjects.of(before.replace(wording.before, ''), wording) : undefined;
    const goesOn = last?.[2] === previous ? last : undefined;
    const areProper = previous && isProper(previous) && isProper(object);
    const describes =
      !object.doubtful && (isObject || IS_A.test(gap)) && isPredicate(before) && !addsNegation(before, '');

    if (wording && subject !== undefined) {
      last = [subject, wording, object];
      if (isObject) yield last;
    } else if (areProper && isAddress(gaps[at - 1] ?? '', gap, after)) {
      yield [previous, LOCATED, object];
      if (goesOn?.[1].relation === LOCATED.relation) yield [goesOn[0], LOCATED, object];
    } else if (goesOn && isObject && IN_A_LIST.test(gap) && !BEGINS_A_CLAUSE.test(after)) {
      last = [goesOn[0], goesOn[1], object];
      if (last[1] !== RELATED) yield last;
    } else if (topic && !topic.doubtful && describes) {
      last = [topic, RELATED, object];
      yield last;
    } else if (areProper && isObject && (BELONGS.test(gap) || (goesOn && WITHIN.test(gap)))) {
      yield [previous, RELATED, object];
    }
    subjects.pass(object, gap, after);
  }
}

/** The relations that a chunk's sentences may state between its mentions, in English and Chinese. */
export function claimsIn(chunk: string, mentions: Mention[]): Claim[] {
  const seen = seenText(chunk);
  const quoteAround = quoter(chunk);
  const claims = new Map<string, Claim>();
  const subjects = new Subjects();

  for (const sentence of sentencesOf(chunk)) {
    const opensIdly = (name: Mention) =>
      !/\p{L}/u.test(seen.slice(sentence.start, name.start)) &&
      !acts(name, withoutMarkup(seen.slice(name.end, name.end + 30)));
    const inside = mentions.filter(
      (name) => sentence.start <= name.start && name.start < sentence.end && !opensIdly(name),
    );
    const names = [...inside, ...objectsIn(seen, sentence, inside, quoteAround)].sort((a, b) => a.start - b.start);
    const gaps = [...names, { start: sentence.end }].map(({ start }, at) =>
      withoutMarkup(seen.slice(names[at - 1]?.end ?? sentence.start, start)),
    );
    subjects.begin(sentence, names, gaps, chunk.startsWith('#', sentence.start));
    if (UNSURE.test(gaps.join(' '))) continue;

    for (const [subject, { relation, backward }, object] of statementsOf(names, gaps, subjects)) {
      const [source, target] = backward ? [object, subject] : [subject, object];
      const quote = quoteAround({ start: (subject ?? object).start, end: object.end }, { acrossBlocks: true });
      if (!target || !quote || source?.key === target.key) continue;
      // A pair has one relation, and a stated one goes before `related_to`.
      const pair = [source?.key, target.key].sort().join('\n');
      if ((claims.get(pair) ?? RELATED).relation === RELATED.relation)
        claims.set(pair, { source, relation, target, quote });
    }
  }
  const isVague = ({ relation }: Claim) => Number(relation === RELATED.relation);
  return [...claims.values()].sort((a, b) => isVague(a) - isVague(b)).slice(0, MAX_CLAIMS);
}
