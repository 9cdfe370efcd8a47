import { createRequire } from 'node:module';
import type { Jieba } from '@node-rs/jieba';
import type { Span } from './mentions.ts';

export interface Word extends Span {
  word: string;
  /** jieba's part of speech: `nr` and `nrt` for a person, `ns` a place, `nt` an organization, and `x` an unknown word. */
  tag: string;
}

/** How often the dictionary has a character: at all, in a name, in a name from abroad, and as a surname. */
type Uses = Record<'all' | 'named' | 'foreign' | 'surname', number>;

let loaded: { jieba: Jieba; uses: Map<string, Uses>; stems: Map<string, number> } | undefined;

/** It takes most of a second and 60 MB, so it waits for the first Chinese text. */
function load() {
  const require = createRequire(import.meta.url);
  const { dict }: { dict: Buffer } = require('@node-rs/jieba/dict');
  const uses = new Map<string, Uses>();
  const stems = new Map<string, number>();
  for (const [, word = '', tag = ''] of dict.toString().matchAll(/^(\S+) \d+ (\w+)/gm)) {
    if (word.length > 2 && /^n[st]/.test(tag)) stems.set(word.slice(0, 2), (stems.get(word.slice(0, 2)) ?? 0) + 1);
    for (let at = 0; at < word.length; at++) {
      const counts = uses.get(word.charAt(at)) ?? { all: 0, named: 0, foreign: 0, surname: 0 };
      if (counts.all++ === 0) uses.set(word.charAt(at), counts);
      if (/^n[rs]/.test(tag)) counts.named++;
      if (tag === 'nrt') counts.foreign++;
      if (at === 0 && word.length === 3 && /^nr(fg)?$/.test(tag)) counts.surname++;
    }
  }
  return { jieba: require('@node-rs/jieba').Jieba.withDict(dict) as Jieba, uses, stems };
}

export function chineseWords(text: string): Word[] {
  loaded ??= load();
  const { jieba } = loaded;
  return [...text.matchAll(/[\p{sc=Han}·]+/gu)].flatMap(({ 0: clause, index }) => {
    let end = index;
    return jieba.tag(clause, true).map(({ word, tag }) => {
      end += word.length;
      return { word, tag, start: end - word.length, end };
    });
  });
}

/** How many of the dictionary's places and organizations begin with these two characters. */
export function namesAfter(word: string): number {
  loaded ??= load();
  return loaded.stems.get(word) ?? 0;
}

/** The share of a character's words in which it has this use. */
export function shareOf(use: keyof Uses, character: string): number {
  loaded ??= load();
  const counts = loaded.uses.get(character);
  return counts ? counts[use] / (counts.all + 10) : 0;
}
