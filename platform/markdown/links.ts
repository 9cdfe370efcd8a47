import { fold } from '../text/fold.ts';
import { clip, MAX_NAME_BYTES, storable } from './limits.ts';
import { headingLetters, pathBeside, targetName } from './link-names.ts';
import type { Span } from './span.ts';

export interface NoteLink {
  /** As written, without its `#part` or alias. */
  target: string;
  /** The target as a `linkName`; one that starts with `./`, `../` or `/` is a path from the root. Empty for this note. */
  name: string;
  /** The target as a path from the root, supposing that it lies beside the note. */
  besidePath: string;
  /** In the form of `headingName`. */
  heading: string | null;
  block: string | null;
  /** The heading or the `^block` as it was written. */
  part: string | null;
  embed: boolean;
  /** A note beside this one goes before one at the root, as in plain Markdown. Obsidian does the reverse. */
  besideFirst: boolean;
  /** The link and the words around it, verbatim, from one line. */
  quote: string;
}

export type LinkAddress = Omit<NoteLink, 'embed' | 'besideFirst' | 'quote'>;

const MAX_QUOTE_CHARS = 200;
/** A character of a script that puts spaces between its words, or an accent on one. */
const WORD = '[\\w\\p{M}\\p{sc=Latin}\\p{sc=Greek}\\p{sc=Cyrillic}]';
const OPENING_WORD = new RegExp(`^${WORD}+`, 'u');
const CLOSING_WORD = new RegExp(`(?<!${WORD})${WORD}+$`, 'u');
const EXTERNAL = /^(?:[a-z][a-z\d+.-]*:|\/\/|www\.)/i;
const URL = /^[a-z][a-z\d+.-]*:\/\//i;

/** The form in which headings are compared. */
export function headingName(text: string): string {
  return clip(headingLetters(text), MAX_NAME_BYTES);
}

/** `inner` is what stands between the double brackets. In a table the alias follows `\|`. */
export function wikilinkAddress(inner: string, noteKey: string): LinkAddress | null {
  const [reference = ''] = inner.split(/\\?\|/, 1);
  return URL.test(reference) ? null : address(reference, noteKey, (text) => text);
}

export function markdownLinkAddress(destination: string, noteKey: string): LinkAddress | null {
  return EXTERNAL.test(destination) ? null : address(destination, noteKey, percentDecoded);
}

function address(reference: string, noteKey: string, decode: (text: string) => string): LinkAddress | null {
  const [target = '', ...parts] = reference.split('#').map((part) => part.trim());
  const part = decode(parts.findLast((text) => text !== '') ?? '');
  if (target === '' && part === '') return null;

  const path = decode(target);
  const besidePath = path === '' ? '' : pathBeside(path, storable(noteKey));
  const name = targetName(path, storable(noteKey));
  if (name === '' && path !== '') return null;

  const block = part.startsWith('^') ? fold(part.slice(1)) : null;
  // `#page=3` is a place in a PDF.
  const heading = block === null && !/\.pdf$/.test(name) ? headingName(part) : null;
  return {
    target,
    name,
    besidePath,
    heading: heading || null,
    block: block || null,
    part: clip(part, MAX_NAME_BYTES) || null,
  };
}

export function percentDecoded(text: string): string {
  return text.replace(/(?:%[\da-f]{2}){1,2000}/gi, (run) =>
    storable(Buffer.from(run.replaceAll('%', ''), 'hex').toString()),
  );
}

/** The link with as much of its line as fits, in whole words where the language has spaces. */
export function quoteAround(text: string, { start, end }: Span): string {
  const link = text.slice(start, Math.min(end, start + MAX_QUOTE_CHARS));
  const room = MAX_QUOTE_CHARS - link.length;
  const from = Math.max(0, start - Math.floor(room / 2));
  const lead = text.slice(from, start);
  const before =
    lead.includes('\n') || from === 0 ? lead.slice(lead.lastIndexOf('\n') + 1) : lead.replace(OPENING_WORD, '');
  const to = end + room - before.length;
  const after = text.slice(end, to);
  const cutsWord = OPENING_WORD.test(text[to] ?? '');
  const line = before + (link + (cutsWord ? after.replace(CLOSING_WORD, '') : after)).split('\n', 1)[0];
  return line.replace(/^\p{Surrogate}|\p{Surrogate}$/gu, '').trim();
}
