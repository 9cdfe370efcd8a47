import { isStopWord } from '../../../platform/text/stop-words.ts';
import { namesAfter, shareOf, type Word } from './chinese-words.ts';
import type { Span } from './mentions.ts';

/** What a name may end in, up to three words after its proper part. */
const HEAD =
  /(?:[大中小]学|学[院校]|公司|集团|银行|医院|[协学公]会|委员会|政府|研究[所院]|实验室|[物书术念]馆|酒店|[广机育]场|公园|[小校战]区|[局署厂庙寺]|大陆|内地|队|军团?)$/;
/** The dictionary takes these for names, since they follow so many. */
const RANK = /^(?:.?[王太公世][子主]|.?将军|[公侯伯子男]爵|皇[帝后]|国王|先生|女士|教授)$/;
const SUFFIX = /^[省市区县镇乡村州河湖江山岛站路街寺]$/;
/** No name has these at its edge, though the segmenter glues them to unknown words. */
const GLUE = /[的了是在和与及或也都就我你他她它这那为以于将把被对从向之等任称说有不个很更最再还又]/;

const mayBeProper = ({ word, tag }: Word) => word.length > 1 && /^(?:n[rsz]|x)/.test(tag) && !GLUE.test(word);

const commonWords = new Intl.Segmenter('zh', { granularity: 'word' });
const isListed = (word: string) => commonWords.segment(word).containing(0)?.segment === word;
const meanOf = (use: 'named' | 'foreign', word: string) =>
  [...word].reduce((sum, character) => sum + shareOf(use, character), 0) / word.length;
const soundsForeign = (word: string) =>
  meanOf('foreign', word) >= (word.length > 2 ? 0.08 : 0.11) &&
  meanOf('named', word) >= 0.5 &&
  [...word].every((character) => shareOf('foreign', character) >= 0.04);
const hasSurname = (word: string) => shareOf('surname', word.charAt(0)) >= 0.25;

/** As 小王 and 老张 are. */
const isFamiliar = (word: string) => /^[小老]./.test(word) && shareOf('surname', word.charAt(1)) >= 0.45;

/**
 * The dictionary tags many common words as names, so a tag counts only with characters that names are made of. The
 * shares were set on the `tune` half of `npm run eval`.
 */
function isName({ word, tag }: Word): boolean {
  if (word.length < 2 || isStopWord(word) || RANK.test(word)) return false;
  const named = meanOf('named', word);
  if (tag === 'nt') return word.length > 2 && /[学院司行团队军国]$/.test(word) && named >= 0.13;
  if (tag === 'nz') return word.length > 2 && named >= 0.48;
  if (!/^(?:nr|ns|x)/.test(tag)) return false;
  if (soundsForeign(word)) return true;
  if (tag === 'ns')
    return word.length > 2
      ? named >= 0.3
      : namesAfter(word) >= 2 || (named >= 0.5 && /[州北南阳]$/.test(word)) || (named >= 0.62 && !/[国区]$/.test(word));
  if (word.length === 2 && isListed(word)) return false;
  if (tag === 'x' && GLUE.test(word)) return false;
  const isPerson = word.length <= 3 && hasSurname(word) && named >= (word.length === 2 ? 0.55 : 0.38);
  return (
    isPerson || (named >= 0.55 && (word.length > 2 || tag === 'x')) || (SUFFIX.test(word.slice(-1)) && named >= 0.25)
  );
}

/** People, places and organizations. The segmenter cuts a name that it does not know into pieces, which are joined. */
export function chineseNamesIn(segmented: Word[]): Span[] {
  const words = segmented.flatMap(unglued);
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
    if (isFamiliar(first.word + (given?.word ?? ''))) {
      names.push({ start: first.start, end: first.start + 2 });
      continue;
    }
    const from = at;
    if (!isSurname && (!isPiece(first) || first.word === '·')) {
      // A doubtful word is a name where it heads an institution's.
      if (!mayBeProper(first) || !HEAD.test(given?.word ?? '')) continue;
      names.push({ start: first.start, end: (words[++at] as Word).end });
      continue;
    }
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
  return [...names, ...listedWith(names, words)];
}

/** The segmenter glues a word of grammar to the unknown word beside it. */
function unglued(unknown: Word): Word[] {
  const { word, tag, start, end } = unknown;
  if (tag !== 'x' || word.length < 3) return [unknown];
  const at = GLUE.test(word.slice(-1)) ? word.length - 1 : GLUE.test(word.charAt(0)) ? 1 : 0;
  if (at === 0) return [unknown];
  return [
    { word: word.slice(0, at), tag, start, end: start + at },
    { word: word.slice(at), tag, start: start + at, end },
  ];
}

/** The doubtful words that stand in a list beside a name, one comma from it. */
function listedWith(names: Span[], words: Word[]): Span[] {
  const isBeside = ({ start, end }: Span) => names.some((name) => name.end + 1 === start || end + 1 === name.start);
  return words.filter((each, at) => {
    const standsAlone =
      words[at - 1]?.end !== each.start &&
      !/^(?:n|v)/.test(words[at + 1]?.start === each.end ? (words[at + 1]?.tag ?? '') : '');
    return standsAlone && mayBeProper(each) && meanOf('named', each.word) >= 0.3 && isBeside(each);
  });
}

function isGivenName({ word, tag }: Word): boolean {
  return word.length <= 2 && /^(?:n|x|.g)/.test(tag) && meanOf('named', word) >= 0.3 && !GLUE.test(word);
}

const CALLED = /(?<=名字?叫做?|名为|取名为?)(?![做为])\p{sc=Han}{2,4}?(?=[。，；、！的]|$)/gmu;

/** What a text says that something is called, however common the word. */
export const calledIn = (text: string): Span[] =>
  Array.from(text.matchAll(CALLED), ({ 0: name, index }) => ({ start: index, end: index + name.length }));
