import { byteLength, clip, storable } from '../markdown/limits.ts';
import { plainText } from '../markdown/plain-text.ts';

/** Addresses and markup can make up most of a note's start. */
const MARKUP_FACTOR = 8;

/** The start of a note of any length, as a model reads it, in at most `maxBytes`. */
export function excerpt(markdown: string, maxBytes: number): string {
  const text = plainText(storable(clip(markdown, maxBytes * MARKUP_FACTOR)));
  if (byteLength(text) <= maxBytes) return text;
  // Half a word would pass for a word of the note.
  return clip(text, maxBytes).replace(/\s+[!-~]{0,40}$/, '');
}

export const OPENING_BYTES = 100;

/** Enough of a text to know it by, on one line. */
export function openingOf(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim();
  const opening = clip(line, OPENING_BYTES);
  return opening === line ? line : `${opening}…`;
}
