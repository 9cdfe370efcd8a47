import { fold } from './fold.ts';

/** Only this much of a text is compared, so that memory stays small. */
export const COMPARED_CHARACTERS = 50_000;
/** Of the shorter text's shingles. Unrelated prose shares far fewer. */
const SHARED = 0.4;
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|(?:(?!\p{sc=Han})[\p{L}\p{M}\p{N}])+/gu;

/** Each two words that follow one another. */
function shinglesOf(text: string): Set<string> {
  const words = fold(text.slice(0, COMPARED_CHARACTERS)).match(WORD) ?? [];
  return new Set(words.length === 1 ? words : words.slice(1).map((word, at) => `${words[at]} ${word}`));
}

const fileName = (key: string) => fold(key.slice(key.lastIndexOf('/') + 1));

/** Finds the one of `gone` that a note may be after a move and an edit: by its file name, or by much of its text. */
export function predecessorAmong<Note extends { key: string; body: string }>(gone: Note[]) {
  const named = new Map(gone.map((note) => [fileName(note.key), note]));
  const holders = new Map<string, { note: Note; size: number }[]>();
  for (const note of gone) {
    const shingles = shinglesOf(note.body);
    const holder = { note, size: shingles.size };
    for (const shingle of shingles) if (!holders.get(shingle)?.push(holder)) holders.set(shingle, [holder]);
  }
  return ({ key, body, isNew }: { key: string; body: string; isNew: boolean }): Note | undefined => {
    const shingles = shinglesOf(body);
    const shared = new Map<Note, number>();
    for (const shingle of shingles) {
      for (const { note, size } of holders.get(shingle) ?? []) {
        const count = (shared.get(note) ?? 0) + 1;
        if (count >= SHARED * Math.min(size, shingles.size)) return note;
        shared.set(note, count);
      }
    }
    return isNew ? named.get(fileName(key)) : undefined;
  };
}
