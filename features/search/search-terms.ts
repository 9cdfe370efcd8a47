import { proseParagraphs } from '../../platform/markdown/prose.ts';
import { isFiller, isStopWord } from '../../platform/text/stop-words.ts';
import { isUnspaced } from '../../platform/text/words.ts';
import { lettersPattern, plainLetters, WORD_END, WORD_START } from './spellings.ts';
import { scanTokens, type Token } from './tokens.ts';
import { irregularsOf } from './word-forms.ts';

export { scanTokens, type Token };

/** Raise this when the same note would give other terms, so that the index is made again. */
export const TERMS_VERSION = 2;
export const MOST_QUERY_WORDS = 48;

/** A word is completed from this many letters. The other two keep a note's list within the 1 MB of a tsvector. */
export const SHORTEST_PREFIX = 3;
const [LONGEST_COMPLETION, MOST_COMPLETIONS] = [40, 6000];

/** BM25's constants. The usual length is fixed, so that a note's weights depend on no other note. */
const [SATURATION, LENGTH_SHARE, USUAL_WORDS] = [1.2, 0.75, 300];
/** Weights are whole tenths: notes that match almost equally tie, and importance decides. */
export const WEIGHT_SCALE = 10;
const NAME_WEIGHT = 12;
const PROMINENT_WEIGHT = 21;

const SUBJECT = /^ (?:i|you|he|she|it|we|they|the|be|not|have)\b/i;
const ASKER = /\b(?:i|you|he|she|it|we|they|what|when|where|who|which|how|why) $/i;

/** Whether a word only holds the query together. "Will", "a can" and "vitamin D" do more. */
function isGrammar(text: string, { start, end }: Token): boolean {
  const [before, written, after] = [
    text.slice(Math.max(0, start - 8), start),
    text.slice(start, end),
    text.slice(end, end + 8),
  ];
  const lower = written.toLowerCase();
  if (!isFiller(lower)) return false;
  if (/\p{L}['’]$/u.test(before)) return true;
  if (isUnspaced(lower)) return isStopWord(lower);
  if (written !== lower && lower !== 'i' && /[\p{L}\d] $/u.test(before)) return false;
  if (isStopWord(lower)) return lower !== 'a' || /\p{L}/u.test(after);
  return SUBJECT.test(after) || ASKER.test(before);
}

function tokensOf(text: string): Token[] {
  const tokens: Token[] = [];
  scanTokens(text, (token) => tokens.push(token), { pairsOnly: true });
  return tokens;
}

const distinct = (tokens: Token[]) => [...new Set(tokens.map(({ word }) => word))].slice(0, MOST_QUERY_WORDS);

/** The words that any spelling of a text holds, whatever its case and punctuation. */
export const plainWords = (text: string) => distinct(tokensOf(text.normalize('NFC')).filter(({ kind }) => !kind));

/** The distinct words to look for. Fillers such as "the" count only in a query that has nothing else. */
export function queryWords(query: string): string[] {
  const shouted = !/\p{Ll}/u.test(query) && query.trim().split(/\s+/).length > 2;
  const text = (shouted ? query.toLowerCase() : query).normalize('NFC');
  const tokens = tokensOf(text).filter(({ kind }) => kind !== 'part');
  const isAcronym = ({ start, end }: Token) => !/\p{Ll}/u.test(text.slice(start, end));
  const telling = tokens.filter((token, at) => {
    if (token.kind === 'name') return isAcronym(token) || !isGrammar(text, token);
    return tokens[at + 1]?.kind !== 'name' && !isGrammar(text, token);
  });
  return telling.length > 0 ? distinct(telling) : plainWords(text);
}

/**
 * What to look for in place of a query's word that no note holds: the parts of `invoiceTotals`, "us" for "US", and no
 * more than its own parts for "self-care".
 */
export function standIns(query: string): Map<string, string[]> {
  const text = query.normalize('NFC');
  const found = new Map<string, string[]>();
  let last = '';
  for (const { word, kind, start, end } of tokensOf(text)) {
    if (!kind) last = word;
    else if (kind === 'name') found.set(word, [last]);
    else if (kind === 'part') found.set(last, [...(found.get(last) ?? []), ...queryWords(text.slice(start, end))]);
    else if (/^[\p{L}'’-]+$/u.test(text.slice(start, end))) found.set(word, []);
  }
  return found;
}

/** Regular expressions, surest first, by which Postgres finds about where a word stands without reading terms. */
export function wordPatterns(word: string): string[] {
  const root = lettersPattern(word.toLowerCase().replace(/(?<=[a-z]{2})[ie]$/, ''));
  if (!/^[a-z]/i.test(word)) return [root];
  const forms = [`${root}[eiy]?(e?[sd]|ing)?`, ...irregularsOf(word)].join('|');
  return [`${WORD_START}(${forms})${WORD_END}`, root];
}

/** A positive hash of 52 bits. A cryptographic one would take longer than all the rest of indexing. */
export function termOf(user: string, word: string): number {
  const text = `${user}\n${word}`;
  let [high, low] = [0x811c9dc5, 0x9e3779b9];
  for (let at = 0; at < text.length; at++) {
    high = Math.imul(high ^ text.charCodeAt(at), 0x85ebca6b);
    low = Math.imul(low ^ text.charCodeAt(at), 0xc2b2ae35);
    high ^= high >>> 15;
    low ^= low >>> 13;
  }
  return (high >>> 12) * 2 ** 32 + (low >>> 0) + 1;
}

/** What a user's words begin with in the list for completion, so that a look-up seldom meets another user's. */
export const vocabularyMark = (user: string) => termOf(user, '').toString(36).slice(-3);

/** A note holds this beside a term that is in its names or weighs much in its text. */
export const prominent = (term: number) => -term;

export interface NoteWords {
  user: string;
  /** Its key, title and tags. */
  names: string[];
  body: string;
}

export interface NoteTerms {
  /** In ascending order. */
  terms: number[];
  weights: number[];
  /** Its words with their endings, by which one that is half typed is completed. */
  vocabulary: string[];
}

export function termsOfNote({ user, names, body }: NoteWords): NoteTerms {
  const weights = new Map<string, number>();
  const spelt = new Set<string>();
  const scan = (text: string, found: (token: Token) => void) =>
    scanTokens(text, (token) => {
      const { kind, start, end } = token;
      if (kind !== 'whole' && end - start > SHORTEST_PREFIX) spelt.add(text.slice(start, end));
      found(token);
    });
  const named = new Set<string>();
  scan(names.join('\n').normalize('NFC'), ({ word }) => named.add(word));
  let length = 0;
  scan(proseParagraphs(body.normalize('NFC'), [], false).join('\n'), ({ word, kind }) => {
    weights.set(word, (weights.get(word) ?? 0) + 1);
    if (!kind) length++;
  });
  const damping = SATURATION * (1 - LENGTH_SHARE + (LENGTH_SHARE * length) / USUAL_WORDS);
  for (const [word, count] of weights) {
    weights.set(word, Math.ceil((WEIGHT_SCALE * count * (SATURATION + 1)) / (count + damping)));
  }
  for (const word of named) weights.set(word, (weights.get(word) ?? 0) + NAME_WEIGHT);

  const byTerm = new Map<number, number>();
  for (const [word, weight] of weights) {
    const term = termOf(user, word);
    byTerm.set(term, weight);
    if (weight >= PROMINENT_WEIGHT || named.has(word)) byTerm.set(prominent(term), 0);
  }
  const terms = Array.from(Float64Array.from(byTerm.keys()).sort());
  const mark = vocabularyMark(user);
  const vocabulary = Array.from(spelt, plainLetters)
    .filter((word) => word.length <= LONGEST_COMPLETION && /^\p{L}[\p{L}\p{N}\p{M}]+$/u.test(word) && !isUnspaced(word))
    .slice(0, MOST_COMPLETIONS)
    .map((word) => mark + word);
  return { terms, weights: terms.map((term) => byTerm.get(term) ?? 0), vocabulary };
}
