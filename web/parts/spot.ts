import { headingLetters } from '../../platform/markdown/link-names.ts';
import { plainText } from '../../platform/markdown/plain-text.ts';
import type { Spot } from '../place.ts';

const SENTENCE = /(?:[^\n.!?。！？]|[.!?](?=\S))+[.!?。！？]?/g;
const LETTER = /[\p{L}\p{N}]/gu;
/** A review rewords what it cites. The sentence that has this share of its pairs of words is its source. */
const LEAST_LIKENESS = 0.3;

function wordPairs(text: string): Set<string> {
  const words =
    plainText(text)
      .toLowerCase()
      .match(/\p{sc=Han}|[^\P{L}\p{sc=Han}]+|\p{N}+/gu) ?? [];
  return new Set(words.slice(1).map((word, index) => `${words[index]} ${word}`));
}

function likeliest(text: string, quote: string): string | undefined {
  const wanted = wordPairs(quote);
  let best = { shared: LEAST_LIKENESS * wanted.size, sentence: undefined as string | undefined };
  for (const [sentence] of text.matchAll(SENTENCE)) {
    const shared = [...wordPairs(sentence)].filter((pair) => wanted.has(pair)).length;
    if (shared > best.shared) best = { shared, sentence: sentence.trim() };
  }
  return best.sentence;
}

/** The line of a note that a spot means, from 0, and the words that stand there. */
export function locate(text: string, { quote, part, line }: Spot): { line: number; words?: string } | undefined {
  const lines = text.split('\n');
  if (part) {
    const isIt = (each: string) =>
      part.startsWith('^')
        ? each.trimEnd().endsWith(part)
        : /^#+ /.test(each) && headingLetters(plainText(each)) === headingLetters(part);
    return lines.some(isIt) ? { line: lines.findIndex(isIt) } : undefined;
  }
  if (!quote) return line ? { line: Number(line) - 1 } : undefined;
  const words = text.includes(quote) ? quote : likeliest(text, quote);
  return words ? { line: text.slice(0, text.indexOf(words)).split('\n').length - 1, words } : undefined;
}

/** Compared by letters alone, since the page shows no markup. */
function rangeOf(block: Element, words: string): Range | undefined {
  const letters: { node: Node; at: number; letter: string }[] = [];
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    for (const { 0: letter, index: at } of node.textContent?.matchAll(LETTER) ?? []) letters.push({ node, at, letter });
  }
  const wanted = plainText(words).match(LETTER) ?? [];
  const start = letters.findIndex((_, from) =>
    wanted.every((letter, index) => letters[from + index]?.letter === letter),
  );
  const [first, last] = [letters[start], letters[start + wanted.length - 1]];
  if (!first || !last) return undefined;
  const range = new Range();
  range.setStart(first.node, first.at);
  range.setEnd(last.node, last.at + last.letter.length);
  return range;
}

/** Marks the block that holds a line, and the words in it. Returns the block and a way to take the marks off. */
export function mark(prose: Element, { line, words }: { line: number; words?: string }) {
  const block = [...prose.querySelectorAll<HTMLElement>('[data-line]')].findLast(
    ({ dataset }) => Number(dataset.line) <= line,
  );
  const range = block && words && CSS.highlights && rangeOf(block, words);
  block?.setAttribute('data-marked', range ? 'words' : 'all');
  if (range) CSS.highlights.set('marked', new Highlight(range));
  function unmark() {
    block?.removeAttribute('data-marked');
    if (range) CSS.highlights.delete('marked');
  }
  return { block, unmark };
}
