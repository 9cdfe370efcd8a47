import { MAX_NOTE_BYTES } from '../../../platform/markdown/note-limits.ts';
import { tooMuchText } from '../refusal.ts';

const BYTES_OF_AN_EMPTY_CELL = 3;

/** Empty cells take room too, so a few cells far apart can make more text than a note may hold. */
export function checkCells(count: number): void {
  if (count * BYTES_OF_AN_EMPTY_CELL > MAX_NOTE_BYTES) throw tooMuchText();
}

function cellOf(markdown = ''): string {
  const lines = markdown.split(/[\r\n]/).map((line) => line.trim());
  return lines.filter(Boolean).join('<br>').replaceAll('|', '\\|');
}

/** Cells are Markdown, rows may have holes, and the first row is the header. A column with nothing in it is dropped. */
export function markdownTable(rows: string[][]): string {
  const used = new Set<number>();
  for (const row of rows) for (const column of Object.keys(row).map(Number)) if (row[column]) used.add(column);
  const columns = [...used].sort((a, b) => a - b);
  if (columns.length === 0) return '';
  checkCells(rows.length * columns.length);
  const [header, ...body] = rows.map((row) => `| ${columns.map((column) => cellOf(row[column])).join(' | ')} |`);
  return [header, `|${' --- |'.repeat(columns.length)}`, ...body].join('\n');
}
