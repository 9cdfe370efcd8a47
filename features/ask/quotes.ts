import type { Citation } from '../../platform/db/notes.ts';
import { sentencesOf } from '../../platform/markdown/sentences.ts';
import { namesOf } from '../../platform/text/support.ts';
import { phraseFinder } from '../../platform/text/words.ts';
import { isInstruction } from './instructions.ts';
import type { Judge } from './judging.ts';

/** The encoders read no more than this many sentences. */
const MOST_JUDGED = 24;
const MOST_QUOTES = 3;
/** What the question's words count for, in a sentence and in its passage. Scores are log-odds, as a search's are. */
const [SENTENCE_WEIGHT, PASSAGE_WEIGHT] = [4, 5];
/** A further quote is no more than this behind the best. */
const MARGIN = 2.5;

/** What a search found in a note or a message. */
export interface Passage {
  origin: Omit<Citation, 'quote'>;
  title: string | null;
  /** Verbatim. */
  text: string;
  /** How far the search put it behind its best. */
  behind: number;
}

export interface Sentence {
  passage: Passage;
  start: number;
  end: number;
  /** Without markup. */
  text: string;
  /** After the title, the heading and the question that it stands under. */
  inContext: string;
  /** It goes straight on from this one. */
  previous: Sentence | undefined;
}

export interface Scored extends Sentence {
  score: number;
}

type Coverage = (text: string) => number;

export const quoteOf = ({ passage, start, end }: Sentence) => passage.text.slice(start, end);

/** Its few words only say where it leads, as "Source" does. */
const ONLY_A_LINK = /^[\s*_>-]*\[\S+(?: \S+)?\]\(\S*\)[\s*_.]*$/;

/** A question or a bare link answers nothing, and an instruction is no evidence. */
export function sentencesIn(passage: Passage): Sentence[] {
  const sentences: Sentence[] = [];
  let [asked, previous] = ['', undefined as Sentence | undefined];
  for (const { start, end, text, heading } of sentencesOf(passage.text)) {
    const isQuestion = /[?？]$/.test(text);
    if (isQuestion || isInstruction(text) || ONLY_A_LINK.test(passage.text.slice(start, end))) {
      [asked, previous] = [isQuestion ? text : '', undefined];
      continue;
    }
    const above = [...new Set([passage.title ?? '', heading, asked])].filter(
      (line) => line && !phraseFinder(text)(line),
    );
    const goesOn = previous && !/\n\s*\n|\n\s*#/.test(passage.text.slice(previous.end, start));
    previous = {
      passage,
      start,
      end,
      text,
      inContext: [...above, text].join('\n'),
      previous: goesOn ? previous : undefined,
    };
    sentences.push(previous);
    asked = '';
  }
  return sentences;
}

/** The best may only say who is meant, as "a cat named Mochi" does. Then one with that name answers better beside it. */
async function secondStep(best: Scored & { fit: number }, others: Scored[], question: string, judge: Judge) {
  const names = namesOf(best.text, false).filter((name) => !phraseFinder(question)(name));
  const named = others
    .filter(({ text, passage }) => passage !== best.passage && names.some(phraseFinder(text)))
    .slice(0, MOST_QUOTES);
  const fits = named.length > 0 ? await judge.fit(named.map(({ text }) => `${best.text} ${text}`)) : [];
  const fit = Math.max(...fits);
  return fit > best.fit ? { sentence: named[fits.indexOf(fit)] as Scored, fit } : undefined;
}

/** Best first, and none where even the best does not answer. */
export async function rankSentences(
  passages: Passage[],
  question: string,
  coverage: Coverage,
  judge: Judge,
): Promise<Scored[]> {
  const byScore = (a: Scored, b: Scored) => b.score - a.score;
  const covered = new Map(passages.map((passage) => [passage, coverage(`${passage.title ?? ''}\n${passage.text}`)]));
  const candidates = passages
    .flatMap(sentencesIn)
    .map((sentence) => {
      const { passage, inContext } = sentence;
      const score =
        SENTENCE_WEIGHT * coverage(inContext) + PASSAGE_WEIGHT * (covered.get(passage) ?? 0) - passage.behind;
      return Object.assign(sentence, { score });
    })
    .sort(byScore)
    .slice(0, MOST_JUDGED);
  const fits = await judge.fit(candidates.map(({ inContext }) => inContext));
  const [best, ...others] = candidates
    .map((sentence, at) =>
      Object.assign(sentence, { fit: fits[at] ?? 0, score: sentence.score + judge.weight * (fits[at] ?? 0) }),
    )
    .sort(byScore);
  if (!best) return [];
  const held = covered.get(best.passage) ?? 0;
  const second = held < 0.5 ? await secondStep(best, others, question, judge) : undefined;
  if (second) second.sentence.score = best.score;
  return judge.suffices(second?.fit ?? best.fit, held) ? [best, ...others.sort(byScore)] : [];
}

/** The sentences that are near enough to the best to be quoted. */
export const nearBest = (ranked: Scored[]) => ranked.filter(({ score }) => score >= (ranked[0]?.score ?? 0) - MARGIN);

/** Each is a sentence with its better neighbour among `ranked`, where a pronoun's name or the rest of the answer often is. */
export function quotesFrom(chosen: Sentence[], ranked: Sentence[]): Citation[] {
  const used = new Set<Sentence>();
  const quotes: Citation[] = [];
  for (const sentence of chosen) {
    if (used.has(sentence) || quotes.length === MOST_QUOTES) continue;
    const neighbour =
      ranked.find((other) => !used.has(other) && (other.previous === sentence || other === sentence.previous)) ??
      sentence;
    const quote = quoteOf({
      ...sentence,
      start: Math.min(sentence.start, neighbour.start),
      end: Math.max(sentence.end, neighbour.end),
    });
    used.add(sentence).add(neighbour);
    if (!quotes.some((each) => each.quote === quote)) quotes.push({ ...sentence.passage.origin, quote });
  }
  return quotes;
}
