/** List markers, headings, quotes and emphasis. */
const MARKUP = `[-+*_#>"'“‘(（ \\t]*`;
/** The full stop of an initial, or of "e.g.", ends no sentence. Nor does a line break after a label. */
const BREAK = String.raw`^|(?<!(?<!\p{L})\p{Ll})[.!?]["'”’)*_]*\s|[。！？]|(?<![:=：]\s*)\n`;

/** The first letter of a sentence that starts with a plain word. In `mW`, `iOS` or `Hunter2`, case is spelling. */
const OPENING = new RegExp(
  String.raw`[\p{Lu}\p{Ll}](?<=(?:${BREAK})${MARKUP}.)(?=[\p{Ll}\p{M}]*(?![\p{Lu}\p{Ll}\p{M}\p{N}_]))`,
  'gu',
);

export const withLowerOpenings = (text: string) => text.replace(OPENING, (letter) => letter.toLowerCase());

/** For each word, in lower case, how it may be spelt at each of its places. An opening word has two spellings. */
function spellingsOf(text: string): Map<string, string[][]> {
  const openings = new Set(Array.from(text.matchAll(OPENING), ({ index }) => index));
  const spellings = new Map<string, string[][]>();
  for (const { 0: written, index } of text.matchAll(/[\p{Lu}\p{Ll}]+/gu)) {
    const word = written.toLowerCase();
    const forms = openings.has(index) ? [word, word.replace(/^./u, (letter) => letter.toUpperCase())] : [written];
    spellings.set(word, [...(spellings.get(word) ?? []), forms]);
  }
  return spellings;
}

/** Whether two texts write some word that they share in different case, other than to start a sentence. */
export function differInCase(one: string, other: string): boolean {
  const agree = (ours: string[], theirs: string[] = []) => ours.some((form) => theirs.includes(form));
  const within = (ours: string[][], theirs: string[][]) => ours.every((forms) => agree(forms, theirs.flat()));
  const facing = spellingsOf(other);
  return [...spellingsOf(one)].some(([word, ours]) => {
    const theirs = facing.get(word);
    if (!theirs) return false;
    if (ours.length === theirs.length) return ours.some((forms, place) => !agree(forms, theirs[place]));
    return !within(ours, theirs) || !within(theirs, ours);
  });
}
