import { plainText } from './plain-text.ts';
import type { Span } from './span.ts';

export interface Sentence extends Span {
  /** Without markup. */
  text: string;
  /** The heading that it stands under, or none. */
  heading: string;
}

const segmenter = new Intl.Segmenter('en', { granularity: 'sentence' });
/** A line break in wrapped prose. The next line opens no list item, heading, table row or fence. */
const SOFT_BREAK = /(?<=^[^#|\n][^\n]{55,})\r?\n(?=[ \t>]*(?!\d+[.)] )[\p{L}\p{N}("“[])/gmu;
/** The segmenter takes the dot of an initial or a title for a sentence's end. */
const ABBREVIATION = /(?<![\p{L}\p{N}])(?:\p{Lu}|Mrs?|Ms|Dr|Prof|St|Mt|Rev|Gen|vs?|e\.g|i\.e)\. $/u;

/** Marks that end no sentence: within a link, an embed or a piece of code, or before more of an address. */
const INLINE = /!?\[\[[^[\]\n]{1,300}\]\]|!?\[[^[\]\n]{0,300}\]\([^()\s]{0,2000}\)|`[^`\n]{1,300}`|\?(?=[a-z]+=)/g;

/** Where a text's sentences stand. A list item or a table row is one, and a heading is none. */
export function sentencesOf(markdown: string): Sentence[] {
  const unwrapped = markdown.replace(SOFT_BREAK, (lineBreak) => ' '.repeat(lineBreak.length));
  const masked = unwrapped.replace(INLINE, (inline) => inline.replace(/[.!?。！？]/g, '-'));
  const sentences: Sentence[] = [];
  let [start, heading] = [0, ''];
  for (const { segment, index } of segmenter.segment(masked)) {
    const end = index + segment.length;
    if (ABBREVIATION.test(segment) && end < unwrapped.length) continue;
    const written = unwrapped.slice(start, end);
    const text = plainText(written).replace(/\s+/g, ' ');
    if (/^#{1,6} /.test(text)) heading = text.replace(/^#+ /, '');
    else if (/[\p{L}\p{N}]/u.test(text) && !/^\s*(```|~~~)\w*\s*$/.test(written)) {
      sentences.push({ start: end - written.trimStart().length, end: start + written.trimEnd().length, text, heading });
    }
    start = end;
  }
  return sentences;
}
