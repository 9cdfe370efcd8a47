import { formatDuration, SECOND } from '../../workflows/rules/duration.ts';
import { say } from './terminal.ts';

const QUIET_FOR_MS = 2 * SECOND;
const LINE_EVERY_MS = 30 * SECOND;

/** Shows how far something has come and, from the pace so far, the time left. Quick work shows nothing. */
export function progress(label: string, noun: string): (done: number, total: number) => void {
  let first: { at: number; done: number } | undefined;
  let showAt = 0;
  return (done, total) => {
    const now = performance.now();
    if (!first || done < first.done) [first, showAt] = [{ at: now, done }, now + QUIET_FOR_MS];
    if (now < showAt || done >= total) return;
    const paceMs = (now - first.at) / (done - first.done);
    const left = Number.isFinite(paceMs)
      ? `, about ${formatDuration(Math.max(SECOND, paceMs * (total - done)))} left`
      : '';
    const line = `${label}: ${done.toLocaleString('en')} of ${total.toLocaleString('en')} ${noun}${left}`;
    if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${line.slice(0, process.stderr.columns - 1)}`);
    else say(line);
    showAt = now + (process.stderr.isTTY ? SECOND : LINE_EVERY_MS);
  };
}
