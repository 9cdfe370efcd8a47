import { MAX_NOTE_BYTES } from '../../platform/markdown/note-limits.ts';
import { MAX_UNPACKED_BYTES } from './formats.ts';

/** All but `too_heavy`, which depends on the machine, are the same at every try. */
export type RefusalCode = 'corrupt' | 'encrypted' | 'too_large' | 'too_heavy';

/** Why a document cannot be read. The message holds none of its text. */
export class Refusal extends Error {
  readonly code: RefusalCode;

  constructor(code: RefusalCode, message: string) {
    super(message);
    this.code = code;
  }
}

export const inMegabytes = (bytes: number) => `${bytes / 2 ** 20} MB (${bytes} bytes)`;

export const corrupt = (why: string) =>
  new Refusal('corrupt', `It ${why}. Open it in the program that made it, and save it again.`);

export const encrypted = () => new Refusal('encrypted', 'It is encrypted. Save a copy without the password.');

export const tooLargeUnpacked = () =>
  new Refusal('too_large', `It unpacks to more than the limit of ${inMegabytes(MAX_UNPACKED_BYTES)}. Split it.`);

export const nestedTooDeeply = () =>
  new Refusal('too_large', 'Its elements are nested too deeply. Save it again in a simpler form.');

export const tooMuchText = () =>
  new Refusal('too_large', `Its text is over a note's limit of ${inMegabytes(MAX_NOTE_BYTES)}. Split it.`);
