/** A half-open range of UTF-16 offsets. */
export interface Span {
  start: number;
  end: number;
}

/** Bounds the work of pairing the mentions of two names. */
const MAX_MENTIONS = 200;

/** What does not keep its length in the search form: a run of white space, or a character with all that combines with it. */
const IRREGULAR = /\s{2,}|.[\p{M}\u1160-\u11ff\uff9e\uff9f]+|[^\0-\x7f\u4e00-\u9fff]/gsu;

/** A letter or digit of a script that puts spaces between words. Korean does, but glues particles to names. */
const SPACED_LETTER =
  /^(?![\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}])[\p{L}\p{N}]/u;

/**
 * Indexes a text, and gives a function that finds where a name stands in it, whatever the letter case, Unicode form
 * or white space. In scripts with spaces only whole words count: "art" is not in "party".
 */
export function mentionFinder(text: string): (name: string) => Span[] {
  // Where each character of the haystack begins in the text, or -1 inside a cluster.
  const offsets: number[] = [];
  let [haystack, done] = ['', 0];
  for (const { 0: cluster, index } of [...text.matchAll(IRREGULAR), { 0: '', index: text.length }]) {
    const form = searchForm(cluster);
    haystack += text.slice(done, index).toLowerCase().replace(/\s/g, ' ') + form;
    while (done <= index) offsets.push(done++);
    for (let inside = 1; inside < form.length; inside++) offsets.push(-1);
    done = index + cluster.length;
  }

  const splitsWord = (offset: number) => {
    const before = /(\P{M})\p{M}*$/u.exec(text.slice(Math.max(0, offset - 8), offset))?.[1] ?? '';
    const after = text.slice(offset, offset + 4);
    return SPACED_LETTER.test(before) && (SPACED_LETTER.test(after) || /^(\+\+|#(?![\p{L}\p{N}^]))/u.test(after));
  };

  return (name) => {
    const needle = searchForm(name.trim());
    const spans: Span[] = [];
    if (!needle) return spans;
    let at = haystack.indexOf(needle);
    while (at >= 0 && spans.length < MAX_MENTIONS) {
      const [start = -1, end = -1] = [offsets[at], offsets[at + needle.length]];
      if (start >= 0 && end >= 0 && !splitsWord(start) && !splitsWord(end)) spans.push({ start, end });
      at = haystack.indexOf(needle, at + 1);
    }
    return spans;
  };
}

/** Unlike `fold`, this does not depend on the neighbouring clusters, so offsets can be traced back. */
function searchForm(cluster: string): string {
  return cluster.replace(/\s+/g, ' ').normalize('NFKD').toLowerCase().replaceAll('ς', 'σ').replaceAll('’', "'");
}
