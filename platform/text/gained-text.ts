import { byteLength } from '../markdown/limits.ts';

const ENDING_BYTES = 600;

const linesOf = (text: string) => text.split('\n').flatMap((line) => (line.trim() ? line.trimEnd() : []));

/**
 * What a note has gained today, after one more save: its lines beyond those that it had in the morning, which are
 * those of the last save without `earlierToday`. So the drafts of an autosave leave nothing behind.
 */
export function gainedText(now: string, before: string, earlierToday: string): string {
  const morning = new Map<string, number>();
  function add(line: string, amount: number): number {
    const left = (morning.get(line.trim()) ?? 0) + amount;
    morning.set(line.trim(), Math.max(0, left));
    return left;
  }
  for (const line of linesOf(before)) add(line, 1);
  for (const line of linesOf(earlierToday)) add(line, -1);
  return linesOf(now)
    .filter((line) => add(line, -1) < 0)
    .join('\n');
}

/** Stands for an edit that was not seen: the last line, and as many before it in its paragraph as are short together. */
export function endingOf(text: string): string {
  const lines = linesOf(
    text
      .trimEnd()
      .split(/\n\s*\n/)
      .at(-1) ?? '',
  );
  let bytes = 0;
  const last = lines.findLastIndex((line) => {
    bytes += byteLength(line);
    return bytes > ENDING_BYTES;
  });
  return lines.slice(Math.min(last + 1, lines.length - 1)).join('\n');
}
