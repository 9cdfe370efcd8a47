import { MINUTE } from '../../../workflows/rules/duration.ts';

const FEWEST_FILES = 5;
const COPY_TAKES_MS = 5 * MINUTE;

/** The span in which most of these files were modified, if there is one. People do not write like that; copies do. */
export function copySpan(modifiedAt: number[]): { from: Date; to: Date } | undefined {
  const sorted = modifiedAt.toSorted((a, b) => a - b);
  const median = sorted[sorted.length >> 1] ?? 0;
  const near = sorted.filter((at) => Math.abs(at - median) <= COPY_TAKES_MS);
  if (near.length < FEWEST_FILES || near.length * 2 <= sorted.length) return undefined;
  // A file is made a moment before it is written, and its note is dated by the earlier of the two.
  return { from: new Date((near[0] ?? 0) - MINUTE), to: new Date((near.at(-1) ?? 0) + 1) };
}
