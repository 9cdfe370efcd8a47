import { createHash } from 'node:crypto';
import { fullName } from '../../models/model-names.ts';

const DIMENSIONS = 512;
/** Words that mean the same to the scripted model. */
const SYNONYMS = { automobile: 'car', physician: 'doctor' };

/** Texts are near when they share words. Each model has a space of its own, of the same size. */
export function wordVector(model: string, text: string): number[] {
  const vector = Array(DIMENSIONS).fill(0);
  const words = text
    .replace(/^Instruct:.*\nQuery:/, '')
    .toLowerCase()
    .match(/\p{sc=Han}|[\p{L}\p{N}]{3,}/gu);
  for (const word of new Set(words ?? [text])) {
    const meaning = Object.hasOwn(SYNONYMS, word) ? SYNONYMS[word] : word;
    const bits = createHash('sha512')
      .update(`${fullName(model)} ${meaning}`)
      .digest();
    for (let at = 0; at < DIMENSIONS; at++) vector[at] += (bits[at >> 3] >> (at & 7)) & 1 ? 1 : -1;
  }
  return vector;
}
