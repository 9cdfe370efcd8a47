import { escapeInline, escapeText } from './escape.ts';
import { markdownTable } from './tables.ts';

/** Plain text by column, with holes or empty strings where a cell is empty. */
export type Row = string[];

interface Line {
  row: Row;
  filled: string[];
  /** An empty row lies above it. */
  afterGap: boolean;
}

const MOST_TITLE_LINES = 10;

const isWordy = ({ filled }: Line) => filled.every((text) => /\p{L}/u.test(text));
const isLone = (line: Line | undefined) => line?.filled.length === 1;

/** How many lines stand above the header. */
function titleLines(lines: Line[]): number {
  const widest = lines.reduce((most, { filled }) => Math.max(most, filled.length), 0);
  const top = lines.slice(0, MOST_TITLE_LINES + 1);
  const header = top.findIndex(({ filled }) => filled.length * 2 > widest && filled.length > 1);
  const [line, first] = [
    top[header],
    Math.max(
      0,
      top.findIndex((each) => !isLone(each)),
    ),
  ];
  const count = line && (line.afterGap || isWordy(line)) ? header : first;
  // Of two columns, the first often has no name.
  const [above, below] = [top[count - 1], top[count]];
  return widest === 2 && above && below && !below.afterGap && !above.row[below.row.findIndex(Boolean)]
    ? count - 1
    : count;
}

/** An empty row alone is only spacing. Another table begins where a title and a header follow it. */
function splitTables(lines: Line[]): Line[][] {
  const tables: Line[][] = [[]];
  let hasHeader = false;
  for (const [at, line] of lines.entries()) {
    if (hasHeader && line.afterGap && isLone(line)) {
      const header = lines.slice(at, at + MOST_TITLE_LINES + 1).find((each) => !isLone(each));
      if (header ? isWordy(header) : lines.length - at <= MOST_TITLE_LINES) {
        tables.push([]);
        hasHeader = false;
      }
    }
    tables.at(-1)?.push(line);
    hasHeader ||= !isLone(line);
  }
  return tables;
}

/** A sheet's tables, with the lines above each header and the notes below the last table as text. */
export function sheetToMarkdown(rows: Row[]): string {
  const lines: Line[] = [];
  let afterGap = false;
  for (const cells of rows) {
    const row = cells.map((text) => text.trim());
    const filled = row.filter(Boolean);
    if (filled.length > 0) lines.push({ row, filled, afterGap });
    afterGap = filled.length === 0;
  }
  const blocks = splitTables(lines).flatMap((table, place) => {
    const titles = table.splice(0, place > 0 && table.every(isLone) ? table.length : titleLines(table));
    return [
      ...titles.map(({ filled }) => escapeText(filled.join(' · ').replace(/^[^\S\n]+/gm, ''))),
      markdownTable(table.map(({ row }) => row.map(escapeInline))),
    ];
  });
  return blocks.filter(Boolean).join('\n\n');
}
