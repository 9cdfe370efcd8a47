/** A stretch of time in which one process was awake, in milliseconds since the epoch. */
export interface Span {
  from: number;
  to: number;
}

/** Gives the time since any moment in which at least one process was awake. */
export function awakeTime(spans: readonly Span[]): (since: number) => number {
  const merged: Span[] = [];
  for (const { from, to } of [...spans].sort((a, b) => a.from - b.from)) {
    const last = merged.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else merged.push({ from, to });
  }
  return (since) => merged.reduce((total, { from, to }) => total + Math.max(0, to - Math.max(from, since)), 0);
}
