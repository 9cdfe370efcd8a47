/** A half-open range of UTF-16 offsets. */
export interface Span {
  start: number;
  end: number;
}

/** Bounds the work of pairing the mentions of two names. */
const MAX_MENTIONS = 200;

/** A character with all that combines with it, Hangul jamo and half-width voicing marks included. */
const CLUSTER = /\s+|.[\p{M}\u1160-\u11ff\uff9e\uff9f]*/gsu;

/** A letter or digit of a script that puts spaces between words. Korean does, but glues particles to names. */
const SPACED_LETTER =
  /^(?![\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}])[\p{L}\p{N}]/u;

/**
 * Indexes a text, and gives a function that finds where a name stands in it, whatever the letter case, Unicode form
 * or white space. In scripts with spaces only whole words count: "art" is not in "party".
 */
export function mentionFinder(text: string): (name: string) => Span[] {
  const clusters = [...text.matchAll(CLUSTER)];
  const clusterAt = new Map<number, number>();
  let haystack = '';
  for (const [index, [cluster]] of clusters.entries()) {
    clusterAt.set(haystack.length, index);
    haystack += searchForm(cluster);
  }
  clusterAt.set(haystack.length, clusters.length);

  const offsetOf = (index: number) => clusters[index]?.index ?? text.length;
  const isLetter = (index: number) => SPACED_LETTER.test(clusters[index]?.[0] ?? '');
  const splitsWord = (index: number) =>
    isLetter(index - 1) && (isLetter(index) || /^(\+\+|#(?![\p{L}\p{N}^]))/u.test(text.slice(offsetOf(index))));

  return (name) => {
    const needle = (name.trim().match(CLUSTER) ?? []).map(searchForm).join('');
    const spans: Span[] = [];
    if (!needle) return spans;
    let at = haystack.indexOf(needle);
    while (at >= 0 && spans.length < MAX_MENTIONS) {
      const first = clusterAt.get(at);
      const next = clusterAt.get(at + needle.length);
      if (first !== undefined && next !== undefined && !splitsWord(first) && !splitsWord(next)) {
        spans.push({ start: offsetOf(first), end: offsetOf(next) });
      }
      at = haystack.indexOf(needle, at + 1);
    }
    return spans;
  };
}

/** Unlike `fold`, this does not depend on the neighbouring clusters, so offsets can be traced back. */
function searchForm(cluster: string): string {
  if (/^\s+$/.test(cluster)) return ' ';
  return cluster.normalize('NFKD').toLowerCase().replaceAll('ς', 'σ').replaceAll('’', "'");
}
