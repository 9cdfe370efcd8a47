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
