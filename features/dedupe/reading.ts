import { byteLength } from '../../platform/markdown/limits.ts';
import { comparableText, isBlank, type Scoped, scopeOf, textHash, type Written } from './comparable-text.ts';
import { type Fingerprint, fingerprintOf } from './fingerprints.ts';
import { MAX_PAIR_BYTES } from './sameness.ts';

/** All that dedupe keeps of a note. */
export interface Reading extends Fingerprint {
  /** Null for a note that is compared with no other. */
  hash: string | null;
}

/** For a note that is never put to the model. */
const UNASKED: Fingerprint = { keywords: [], vocabulary: [] };

export interface Filed extends Written, Scoped {
  tags: string[];
  template: boolean;
  /** Its key was chosen in `save_memory`, and says what the text is about. */
  named: boolean;
}

export function hashOf(note: Filed): string | null {
  return note.named || isBlank(note.body) ? null : textHash(comparableText(note), scopeOf(note));
}

export function readingOf(note: Filed): Reading {
  const hash = hashOf(note);
  if (hash === null) return { hash, ...UNASKED };
  const text = comparableText(note);
  const askable = !note.template && byteLength(text) < MAX_PAIR_BYTES;
  return { hash, ...(askable ? fingerprintOf(text, note.tags) : UNASKED) };
}
