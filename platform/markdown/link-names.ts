// The page bundles this file, so it may use nothing of Node's.
import { fold } from '../text/fold.ts';

const NOTE_EXTENSION = /\.(?:md|markdown)$/i;

/** The form in which a link's target, an alias and a path are compared. */
export function linkName(text: string): string {
  return fold(text)
    .replace(NOTE_EXTENSION, '')
    .split('/')
    .map((segment) => segment.trim())
    .filter((segment) => segment !== '')
    .join('/');
}

/** Every name that a link may call a note or an attachment by, longest first: `A/Tea.md` gives `a/tea` and `tea`. */
export function linkNames(path: string): string[] {
  const name = linkName(path);
  if (name === '') return [];
  const segments = name.split('/');
  return segments.map((_, first) => segments.slice(first).join('/'));
}

/** The last part of a key as it was written, without a note's extension: `A/Tea.md` gives `Tea`. */
export function fileStem(key: string): string {
  const fileName = key.split('/').findLast((segment) => segment !== '') ?? key;
  return fileName.replace(NOTE_EXTENSION, '') || fileName;
}

/** A link's target as a path from the root, supposing that it lies beside the note. */
export function pathBeside(path: string, noteKey: string): string {
  const segments = path.startsWith('/') ? [] : noteKey.split('/').slice(0, -1);
  for (const segment of path.split('/')) {
    if (segment === '..') segments.pop();
    else if (segment !== '.' && segment !== '') segments.push(segment);
  }
  return linkName(segments.join('/'));
}

/** The name that a link calls its target by. One that starts with `./`, `../` or `/` is a path from the root. */
export function targetName(path: string, noteKey: string): string {
  return /^\.{0,2}\/|\/\.{1,2}\//.test(path) ? pathBeside(path, noteKey) : linkName(path);
}

/** Only letters and digits count, so a heading matches its own slug. */
export function headingLetters(text: string): string {
  const folded = fold(text);
  return folded.replace(/[^\p{L}\p{N}]/gu, '') || folded;
}
