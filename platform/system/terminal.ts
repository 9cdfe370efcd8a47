import { InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../workflows/rules/duration.ts';
import { calendarDay } from '../time/periods.ts';
import { userId } from '../user-settings.ts';

export const jsonOption = () => new Option('--json', 'print only JSON on standard output');

/** A user's text may hold a terminal's escape codes. */
const harmless = (text: string) => text.replace(/[^\P{Cc}\n\t]/gu, '\ufffd');

/** Progress, advice and warnings go to standard error, so that standard output holds only the result. */
export function say(line: string): void {
  process.stderr.write(`${process.stderr.isTTY ? '\r\x1b[K' : ''}${harmless(line)}\n`);
}

export function print(text: string): void {
  process.stdout.write(`${harmless(text)}\n`);
}

export function report(options: { json?: boolean }, value: unknown, text: () => string | string[]): void {
  if (options.json) process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
  else print([text()].flat().join('\n'));
}

export function columns(rows: (string | number)[][]): string[] {
  const cells = rows.map((row) => row.map((cell) => String(cell).replace(/\s/g, ' ')));
  const width = (column: number) => cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0);
  const widths = (cells[0] ?? []).map((_, column) => width(column));
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export const count = (amount: number, noun: string) =>
  `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;

export function argument<T>(read: (text: string) => T | undefined, expected: string) {
  return (text: string): T => {
    const value = read(text);
    if (value === undefined) throw new InvalidArgumentError(`Expected ${expected}.`);
    return value;
  };
}

export const asUser = argument((text) => userId.safeParse(text).data, '1 to 128 printable characters');
export const asDate = argument((text) => calendarDay.safeParse(text).data, 'a date such as 2026-03-02');
export const asDuration = argument((text) => parseDuration(text) || undefined, 'a duration such as 30m or 2h');
export const asId = argument((text) => (/^\d{1,15}$/.test(text) ? Number(text) : undefined), 'a number');
