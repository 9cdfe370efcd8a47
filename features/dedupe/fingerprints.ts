import { hash } from 'node:crypto';
import { contentOf, termsOf } from '../../platform/text/terms.ts';
import { isUnspaced } from '../../platform/text/words.ts';

const MOST_KEYWORDS = 20;
const MOST_TAGS = 4;

/** A keyword that more of a user's notes have than this says nothing of any two of them. */
export const COMMON_ABOVE = 50;

const hashOf = (term: string) => Number.parseInt(hash('sha256', term).slice(0, 8), 16) | 0;
const hashesOf = (terms: string[]) => [...new Set(terms)].map(hashOf);

/** The lowest hashes are a sample that alike texts draw alike. */
const sampleOf = (hashes: number[], size: number) => hashes.toSorted((a, b) => a - b).slice(0, size);

export interface Fingerprint {
  /**
   * What a note is found by: words, pairs of neighbours and tags. The pairs stand in for Chinese words, and stay rare
   * among so many notes that every single word is common.
   */
  keywords: number[];
  /** All its terms, by which most candidates are ruled out without being read. */
  vocabulary: number[];
}

export function fingerprintOf(text: string, tags: string[]): Fingerprint {
  const terms = contentOf(termsOf(text)).map((term) => term.text);
  const words = terms.filter((term) => term.length > 1 || !isUnspaced(term));
  const pairs = terms.slice(1).map((term, index) => `${terms[index]} ${term}`);
  const ofText = sampleOf(hashesOf([...words, ...pairs]), MOST_KEYWORDS);
  const ofTags = sampleOf(hashesOf(tags.map((tag) => `#${tag}`)), MOST_TAGS);
  return { keywords: [...new Set([...ofText, ...ofTags])], vocabulary: hashesOf(terms) };
}
