import { stemmer } from 'stemmer';
import { proseParagraphs } from '../../platform/markdown/prose.ts';
import { isFiller } from '../../platform/text/stop-words.ts';
import { UNSPACED } from '../../platform/text/words.ts';

/** Raise this when the same note would give other terms, so that the index is made again. */
export const TERMS_VERSION = 1;
export const MOST_QUERY_WORDS = 48;

const LONGEST_WORD = 80;
const RUN = new RegExp(String.raw`(${UNSPACED}+)|[[\p{L}\p{N}\p{M}]--${UNSPACED}]+(?:\+\+|#(?![a-z\d]))?`, 'gv');

/** BM25's constants. The usual length is fixed, so that a note's weights depend on no other note. */
const [SATURATION, LENGTH_SHARE, USUAL_WORDS] = [1.2, 0.75, 300];
/** Weights are whole tenths: notes that match almost equally tie, and importance decides. */
const SCALE = 10;
const NAME_WEIGHT = 12;
const PROMINENT_WEIGHT = 21;

/** A word in the form that its spellings and inflections share, or one or two characters of a script without spaces. */
export interface Token {
  word: string;
  start: number;
  end: number;
}

const MOST_REMEMBERED = 50_000;
const forms = new Map<string, string>();

function formOf(written: string): string {
  let form = forms.get(written);
  if (form === undefined) {
    const bare = written.normalize('NFKD').replace(/(?<=[\p{sc=Latin}\p{sc=Greek}])\p{M}+/gu, '');
    form = stemmer(bare.normalize('NFC').toLowerCase());
    if (forms.size >= MOST_REMEMBERED) forms.clear();
    forms.set(written, form);
  }
  return form;
}

/** A script without spaces gives each pair of neighbours, and each character too unless `pairsOnly`. */
export function scanTokens(text: string, found: (token: Token) => void, { pairsOnly = false } = {}): void {
  for (const { 0: written, 1: unspaced, index } of text.matchAll(RUN)) {
    if (!unspaced) {
      if (written.length <= LONGEST_WORD) found({ word: formOf(written), start: index, end: index + written.length });
      continue;
    }
    let before: Token | undefined;
    for (const character of unspaced) {
      const start = before?.end ?? index;
      const token = { word: formOf(character), start, end: start + character.length };
      if (before) found({ word: before.word + token.word, start: before.start, end: token.end });
      if (!pairsOnly || character === unspaced) found(token);
      before = token;
    }
  }
}

/** The distinct words to look for. Fillers such as "the" count only in a query that has nothing else. */
export function queryWords(query: string): string[] {
  const text = query.normalize('NFC');
  const tokens: Token[] = [];
  scanTokens(text, (token) => tokens.push(token), { pairsOnly: true });
  const telling = tokens.filter(({ start, end }) => !isFiller(text.slice(start, end).toLowerCase()));
  return [...new Set((telling.length > 0 ? telling : tokens).map(({ word }) => word))].slice(0, MOST_QUERY_WORDS);
}

/** Regular expressions, surest first, by which Postgres finds about where a word stands without reading terms. */
export function wordPatterns(word: string): string[] {
  const root = word.replace(/(?<=[a-z]{2})[ie]$/, '').replace(/[^\p{L}\p{N}\p{M}]/gu, '\\$&');
  if (!/^[a-z]/.test(word)) return [root];
  return [`(^|[^a-z])${root}[eiy]?(e?[sd]|ing)?([^a-z]|$)`, `(^|[^a-z])${root}`];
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
}

export function termsOfNote({ user, names, body }: NoteWords): NoteTerms {
  const weights = new Map<string, number>();
  let length = 0;
  scanTokens(proseParagraphs(body.normalize('NFC'), [], false).join('\n'), ({ word }) => {
    weights.set(word, (weights.get(word) ?? 0) + 1);
    length++;
  });
  const damping = SATURATION * (1 - LENGTH_SHARE + (LENGTH_SHARE * length) / USUAL_WORDS);
  for (const [word, count] of weights) {
    weights.set(word, Math.ceil((SCALE * count * (SATURATION + 1)) / (count + damping)));
  }
  const named = new Set<string>();
  scanTokens(names.join('\n').normalize('NFC'), ({ word }) => named.add(word));
  for (const word of named) weights.set(word, (weights.get(word) ?? 0) + NAME_WEIGHT);

  const byTerm = new Map<number, number>();
  for (const [word, weight] of weights) {
    const term = termOf(user, word);
    byTerm.set(term, weight);
    if (weight >= PROMINENT_WEIGHT || named.has(word)) byTerm.set(prominent(term), 0);
  }
  const terms = Array.from(Float64Array.from(byTerm.keys()).sort());
  return { terms, weights: terms.map((term) => byTerm.get(term) ?? 0) };
}
