import { isStopWord } from '../../../platform/text/stop-words.ts';
import { namesAfter, shareOf, type Word } from './chinese-words.ts';
import type { Span } from './mentions.ts';

/** What a name may end in, up to two nouns after its proper part. */
const HEAD =
  /(?:大学|学院|学校|中学|公司|集团|银行|医院|委员会|研究[所院]|博物馆|图书馆|酒店|广场|公园|机场|小区|校区|庙|寺|大陆|内地|队|军团?)$/;
const SUFFIX = /^[省市区县镇乡村州河湖江山岛站路街寺]$/;
/** No name has these at its edge, though the segmenter glues them to unknown words. */
const GLUE = /[的了是在和与及或也都就我你他她它这那为以于将把被对从向之等任说有不个很更最再还又]/;

const commonWords = new Intl.Segmenter('zh', { granularity: 'word' });
const isListed = (word: string) => commonWords.segment(word).containing(0)?.segment === word;
const meanOf = (use: 'named' | 'foreign', word: string) =>
  [...word].reduce((sum, character) => sum + shareOf(use, character), 0) / word.length;
const soundsForeign = (word: string) =>
  meanOf('foreign', word) >= (word.length > 2 ? 0.08 : 0.11) &&
  meanOf('named', word) >= 0.5 &&
  [...word].every((character) => shareOf('foreign', character) >= 0.04);
const hasSurname = (word: string) => shareOf('surname', word.charAt(0)) >= 0.25;

/**
 * The dictionary tags many common words as names, so a tag counts only with characters that names are made of. The
 * shares were set on the `tune` half of `npm run eval`.
 */
function isName({ word, tag }: Word): boolean {
  if (word.length < 2 || isStopWord(word)) return false;
  const named = meanOf('named', word);
  if (tag === 'nt') return word.length > 2 && /[学院司行团队军国]$/.test(word) && named >= 0.13;
  if (tag === 'nz') return word.length > 2 && named >= 0.48;
  if (!/^(?:nr|ns|x)/.test(tag)) return false;
  if (soundsForeign(word)) return true;
  if (tag === 'ns')
    return word.length > 2 ? named >= 0.3 : namesAfter(word) >= 2 || (named >= 0.5 && /[州北南阳]$/.test(word));
  if (word.length === 2 && isListed(word)) return false;
  if (tag === 'x' && GLUE.test(word)) return false;
  const isPerson = word.length <= 3 && hasSurname(word) && named >= (word.length === 2 ? 0.55 : 0.38);
  return (
    isPerson || (named >= 0.6 && (word.length > 2 || tag === 'x')) || (SUFFIX.test(word.slice(-1)) && named >= 0.25)
  );
}

/** People, places and organizations. The segmenter cuts a name that it does not know into pieces, which are joined. */
export function chineseNamesIn(words: Word[]): Span[] {
  const names: Span[] = [];
  const follows = (at: number) => (words[at]?.start === words[at - 1]?.end ? words[at] : undefined);
  const isPiece = (piece: Word | undefined) => {
    if (!piece || GLUE.test(piece.word)) return piece !== undefined && isName(piece);
    const isTown = piece.tag === 'n' && /^..[市县镇]$/.test(piece.word);
    return isName(piece) || isTown || piece.word === '·' || (piece.word.length === 1 && soundsForeign(piece.word));
  };
  for (let at = 0; at < words.length; at++) {
    const first = words[at] as Word;
    const given = follows(at + 1);
    const isSurname =
      first.word.length === 1 &&
      /^(?:nr|.g|x)/.test(first.tag) &&
      hasSurname(first.word) &&
      given &&
      isGivenName(given);
    if (!isSurname && (!isPiece(first) || first.word === '·')) continue;
    const from = at;
    if (isSurname) at++;
    else while (isPiece(follows(at + 1))) at++;
    if (!isSurname && !words.slice(from, at + 1).some(isName)) continue;
    for (let next = at + 1; next <= at + 3 && /^(?:n|vn|j|b|s)/.test(follows(next)?.tag ?? ''); next++) {
      if (HEAD.test(words[next]?.word ?? '')) at = next;
    }
    if (SUFFIX.test(follows(at + 1)?.word ?? '')) at++;
    if (words[at]?.word === '·' && follows(at + 1)) at++;
    const leader = follows(from) && /^(?:国立|私立)$/.test(words[from - 1]?.word ?? '') ? words[from - 1] : first;
    names.push({ start: (leader ?? first).start, end: (words[at] as Word).end });
  }
  return names;
}

function isGivenName({ word, tag }: Word): boolean {
  return word.length <= 2 && /^(?:n|x|.g)/.test(tag) && meanOf('named', word) >= 0.3 && !GLUE.test(word);
}
