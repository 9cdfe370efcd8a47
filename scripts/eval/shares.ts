export interface Share {
  hits: number;
  of: number;
  /** 95%. Null when nothing was counted. */
  interval: [number, number] | null;
}

const Z = 1.96;

export const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

/**
 * Wilson's interval. The items of one group, such as the names of one passage, tend to be right or wrong together, so
 * the sample counts for less where its groups vary more than chance would have them.
 */
export function shareOf(groups: boolean[][]): Share {
  const counts = groups.filter(({ length }) => length > 0).map((group) => [group.filter(Boolean).length, group.length]);
  const [hits, of] = [sum(counts.map(([right]) => right)), sum(counts.map(([, all]) => all))];
  if (of === 0) return { hits, of, interval: null };
  const share = hits / of;
  const variance = sum(counts.map(([right, all]) => (right - share * all) ** 2)) / of ** 2;
  const size = variance > 1e-12 ? Math.min(of, (share * (1 - share)) / variance) : counts.length;
  const middle = share + Z ** 2 / (2 * size);
  const reach = Z * Math.sqrt((share * (1 - share)) / size + Z ** 2 / (4 * size ** 2));
  const scale = 1 + Z ** 2 / size;
  return { hits, of, interval: [Math.max(0, (middle - reach) / scale), Math.min(1, (middle + reach) / scale)] };
}

export const shareOfEach = (items: boolean[]) => shareOf(items.map((item) => [item]));

export function shareText({ hits, of, interval }: Share): string {
  if (!interval) return '-';
  const percent = (share: number) => (100 * share).toFixed(hits / of < 0.1 && of > 100 ? 1 : 0);
  return `${percent(hits / of)}% (${hits}/${of}, ${interval.map(percent).join('-')})`;
}
