import { fold } from '../../../platform/text/fold.ts';
import { isStopWord } from '../../../platform/text/stop-words.ts';
import { rarityOf } from './english-words.ts';
import { mentionFinder, type Span } from './mentions.ts';

const MOST_WORDS = 4;
const MOST_IDEOGRAPHS = 8;

/** Markdown that a reader does not see as words: no evidence is taken from it. */
const UNSEEN = new RegExp(
  [
    /%%[\s\S]*?%%|<!--[\s\S]*?-->/, // comments
    /<\/?[a-z][a-z0-9-]*(?:\s[^<>\n]*)?\/?>/, // HTML tags
    /!\[\[[^[\]\n]*\]\]|!\[[^[\]\n]*(?=\]\()/, // embeds and images
    /(?<=\]\()(?:[^()\n]|\([^()\n]*\))*(?=\))/, // a link's destination
    /(?<=\[\[)[^[\]|\n]*(?=\|[^[\]\n]*\]\])/, // a wikilink's target, where an alias is shown
    /(?<=\[\[)[^[\]|#\n]*\/(?![^[\]|\n]*\|)/, // a wikilink's folder
    /\b(?:[a-z][a-z0-9+]{1,15}:\/\/|www\.)[^\s<>)\]，。；、！？）」]+/, // URLs
    /\$\$[^$]+\$\$|\$(?![\s\d])[^$\n]+(?<!\s)\$/, // formulas
    /\[![\w-]+\]|\[\^[^[\]\s]+\]|(?<!\S)#[^\s#]+/, // a callout's type, a footnote's mark, a tag
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

export const blank = (text: string) => '\0'.repeat(text.length);

/** The chunk with NUL in place of all that is not read as words, so that offsets stay. */
export const seenText = (chunk: string) => chunk.replace(UNSEEN, blank);

/** Whether a stretch reads as a term, and not as a remark or a piece of a sentence. */
export function isTerm(text: string): boolean {
  if (!/^[\p{L}\p{N}][\p{L}\p{N}\p{M} .&'’-]*(?:\+\+|#)?(?<![. ])$/u.test(text)) return false;
  const ideographs = text.match(/\p{sc=Han}/gu)?.length ?? 0;
  if (ideographs > 0) return ideographs <= MOST_IDEOGRAPHS && !/[的了是吗呢吧我你]|如何|什么|怎么/.test(text);
  const words = fold(text).split(' ');
  return words.length <= MOST_WORDS && words.every((word, at) => !isStopWord(word) || (at > 0 && word === 'of'));
}

const WIKILINK = /(?<!!)\[\[(?:[^[\]|#\n]*\/)?([^[\]|#\n]+)(?:#[^[\]|\n]*)?(?:\|([^[\]\n]+))?\]\]/dg;
const NOTE_LINK = /(?<!!)\[(?=[^[\]\n]+\]\((?!\w+:)(?:[^()\n]*\/)?([^()/#\n]+)[^()\n]*\))([^[\]\n]+)/dg;

/** The texts of links to notes. A text of the writer's own, such as "this one", counts only where it spells the note's name. */
export function linkTextsIn(chunk: string): Span[] {
  return [...chunk.matchAll(WIKILINK), ...chunk.matchAll(NOTE_LINK)].flatMap(
    ({ 1: target = '', 2: shown, indices }) => {
      const [start = 0] = indices?.[2] ?? indices?.[1] ?? [];
      const name = target.replace(/\.md$/, '').replaceAll('%20', ' ');
      if (/\.(?:png|jpe?g|gif|svg|pdf|canvas)$/i.test(name)) return [];
      // Symbols before a name only sort it among the files.
      const bare = name.replace(/^[^\p{L}\p{N}]+/u, '');
      const find = mentionFinder(shown ?? name);
      const [span] = [...find(bare), ...find(`${bare}s`)];
      const isName = isTerm(bare) || /^\p{Lu}\S*(?: \S{1,3})*(?: \p{Lu}\S*(?: \S{1,3})*)+$/u.test(bare);
      return span && isName ? { start: start + span.start, end: start + span.end } : [];
    },
  );
}

const TITLE =
  /(?<=^|[\s(])(?:["“_]|\*(?!\*))(\p{Lu}[\p{L}'’]*(?: (?:(?:[a-z]{1,4}) ){0,2}\p{Lu}[\p{L}'’]*)+),?["”_*]/gu;

/** The titles of works, in quotation marks or italics. */
export function workTitlesIn(seen: string): Span[] {
  return [...seen.matchAll(TITLE)].map(({ 1: title = '', index }) => ({
    start: index + 1,
    end: index + 1 + title.length,
  }));
}

/** Terms in bold, highlighted, or in the brackets that Chinese sets names and titles in. */
export function emphasisedIn(seen: string): Span[] {
  const marks = /(\*\*|==)([^*=\n]{2,60})\1(?![:：])|「([^「」\n]{2,20})」|《([^《》\n]{1,30})》/dg;
  return [...seen.matchAll(marks)].flatMap(({ 2: bold, 3: bracketed, 4: title, indices }) => {
    const [start = 0, end = 0] = indices?.[2] ?? indices?.[3] ?? indices?.[4] ?? [];
    const term = bold ?? bracketed ?? '';
    // Everyday words are set in bold for stress.
    const isStress =
      bold &&
      ((!term.includes(' ') && rarityOf(term) <= 20) ||
        /^\p{sc=Han}+$|^(?:[a-z]+(?:ing|ly)|without|only|never) /u.test(term));
    return title || (isTerm(term) && !isStress) ? { start, end } : [];
  });
}
