import { comparableText } from '../../features/dedupe/comparable-text.ts';
import { COMMON_ABOVE } from '../../features/dedupe/fingerprints.ts';
import { readingOf } from '../../features/dedupe/reading.ts';
import { objectionTo } from '../../features/dedupe/sameness.ts';
import type { Pair, PairSet } from './labelled-pairs.ts';
import { shareOfEach } from './shares.ts';

/** Whether each pair says the same. */
export type Judge = (pairs: [string, string][]) => Promise<boolean[]>;

const noteOf = (body: string) => ({ title: null, body, tags: [], template: false, project: null, named: false });
const read = (body: string) => readingOf(noteOf(body));

/** What the job does with each pair before the model, were the whole file one user's notes. */
function routerOf(all: Pair[]) {
  const notes = new Map(all.flatMap(({ texts }) => texts.map(read)).map(({ hash, keywords }) => [hash, keywords]));
  const uses = new Map<number, number>();
  for (const keyword of [...notes.values()].flat()) uses.set(keyword, (uses.get(keyword) ?? 0) + 1);

  return ({ texts }: Pair): 'equal' | 'apart' | [string, string] => {
    const [one, other] = [read(texts[0]), read(texts[1])];
    if (one.hash !== null && one.hash === other.hash) return 'equal';
    const shared = one.keywords.filter((keyword) => other.keywords.includes(keyword));
    if (shared.every((keyword) => (uses.get(keyword) ?? 0) > COMMON_ABOVE)) return 'apart';
    const compared: [string, string] = [comparableText(noteOf(texts[0])), comparableText(noteOf(texts[1]))];
    return objectionTo(...compared) === null ? compared : 'apart';
  };
}

export async function scorePairs({ all, chosen }: PairSet, judge: Judge) {
  const routes = chosen.map(routerOf(all));
  const asked = routes.filter((route) => typeof route !== 'string');
  const verdicts = await judge(asked);
  const merged = routes.map((route) =>
    typeof route === 'string' ? route === 'equal' : verdicts[asked.indexOf(route)],
  );
  const mergedOf = (same: boolean) => shareOfEach(merged.filter((_, place) => chosen[place].same === same));
  return { false_merges: mergedOf(false), recall: mergedOf(true) };
}
