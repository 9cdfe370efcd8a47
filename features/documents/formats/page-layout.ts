import { escapeInline, escapeText } from './escape.ts';
import { LINE_BREAK } from './hyphens.ts';
import { markdownTable } from './tables.ts';

/** A piece of text on a page. `y` is its baseline and grows downwards. Distances below are in units of `size`. */
export interface Run {
  text: string;
  left: number;
  right: number;
  y: number;
  size: number;
}

/** Lines above one another. */
type Cell = Run[];
type Row = Cell[];

const WORD_GAP = 0.15;
const COLUMN_GAP = 0.8;
const SAME_LINE = 0.5;
const NEXT_LINE = 1.65;
/** Taller blocks side by side are columns of prose. */
const MOST_LINES_IN_A_CELL = 8;
const MOST_PROSE_COLUMNS = 6;
const NARROWEST_PROSE = 10;
const SENTENCE_END = /[.!?:。！？：]\s*$/;
const BULLET = /^[•◦▪●○■·‣⁃\uf0a7\uf0b7]$/;
const LIST_NUMBER = /^(\(?\w{1,3}\)|\w{1,3}\.|\[\d+\])$/;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3000-\u303f\uff00-\uffef]/u;

const last = <T>(list: T[]) => list[list.length - 1] as T;
const leftOf = (runs: Run[]) => runs.reduce((least, run) => Math.min(least, run.left), Infinity);
const rightOf = (runs: Run[]) => runs.reduce((most, run) => Math.max(most, run.right), -Infinity);
const follows = (above: Run, run: Run) =>
  run.y > above.y && run.y - above.y < NEXT_LINE * Math.min(above.size, run.size);

function joinWords(pieces: Run[]): Run[] {
  const runs: Run[] = [];
  for (const piece of pieces.filter(({ text }) => text.trim())) {
    const run = runs.at(-1);
    const size = Math.max(run?.size ?? 0, piece.size);
    const gap = run ? (piece.left - run.right) / size : 0;
    const marker = run && (BULLET.test(run.text.trim()) || LIST_NUMBER.test(run.text.trim())) && gap < 3;
    if (run && Math.abs(piece.y - run.y) < SAME_LINE * size && gap > -1 && (gap < COLUMN_GAP || marker)) {
      const text = `${run.text}${gap > WORD_GAP ? ' ' : ''}${piece.text}`;
      Object.assign(run, { text, size, right: piece.right, y: piece.size > run.size ? piece.y : run.y });
    } else runs.push({ ...piece });
  }
  return runs;
}

/** Only a second cell shows that the lines before it were a first one. */
function takeFirstCell(rows: Row[], beside: Run): Cell | undefined {
  const lines: Run[] = [];
  for (let at = rows.length - 1; rows[at]?.length === 1 && lines.length <= MOST_LINES_IN_A_CELL; at--) {
    const line = rows[at]?.[0]?.[0] as Run;
    if (line.right > beside.left || line.y < beside.y - 0.8 * line.size || (lines[0] && !follows(line, lines[0])))
      break;
    lines.unshift(line);
  }
  const top = lines[0];
  if (!top || lines.length > MOST_LINES_IN_A_CELL || top.y - beside.y > 3 * top.size) return undefined;
  rows.length -= lines.length;
  return lines;
}

/** Follows the order in which the page was drawn, which is nearly always the order of reading. */
function rowsOf(runs: Run[]): Row[] {
  const rows: Row[] = [];
  for (const run of runs) {
    const row = rows.at(-1) ?? [];
    const [before, cell] = [row.at(-2), row.at(-1)];
    if (before && cell) {
      const level =
        run.y < last(cell).y + NEXT_LINE * run.size * SAME_LINE && run.y > (cell[0] as Run).y - 3 * run.size;
      // A narrow cell that is justified has wide gaps between its words.
      const within = cell.length > 1 && run.y === last(cell).y && run.right < rightOf(cell) + run.size;
      if (within) cell.push(run);
      else if (run.left > rightOf(cell) && level) row.push([run]);
      else if (run.left > rightOf(before) && run.left < rightOf(cell) && follows(last(cell), run)) cell.push(run);
      else rows.push([[run]]);
    } else {
      const first = takeFirstCell(rows, run);
      rows.push(first ? [first, [run]] : [[run]]);
    }
  }
  return rows;
}

/** Chinese and Japanese have no space where a line ends. */
function textOf(lines: Run[]): string {
  const texts = lines.map(({ text }) => text.replace(/\s+/g, ' ').trim());
  function gapBetween(before: string, text: string): string {
    if (/\p{L}[-\u2010\u00ad]$/u.test(before.slice(-3))) return before.endsWith(LINE_BREAK) ? '' : LINE_BREAK;
    return UNSPACED.test(before.slice(-1)) && UNSPACED.test(text.charAt(0)) ? '' : ' ';
  }
  return texts.map((text, at) => (at === 0 ? text : gapBetween(texts[at - 1] ?? '', text) + text)).join('');
}

/** The lines from `start` on that were drawn across columns, row by row, for as long as none crosses a gutter. */
function columnsFrom(runs: Run[], start: number): Run[][] {
  const top = runs[start] as Run;
  const columns: { left: number; right: number; lines: Run[] }[] = [];
  for (let at = start; at < runs.length; at++) {
    const run = runs[at] as Run;
    const step = at > start ? (run.y - (runs[at - 1] as Run).y) / run.size : 0;
    if (step < -SAME_LINE || step > 2 * NEXT_LINE) break;
    const [column, other] = columns.filter(({ left, right }) => run.left < right && run.right > left);
    if (other || (column ? columns.length === 1 : run.y > top.y + NEXT_LINE * run.size)) break;
    if (!column) columns.push({ left: run.left, right: run.right, lines: [run] });
    else {
      column.lines.push(run);
      Object.assign(column, { left: Math.min(column.left, run.left), right: Math.max(column.right, run.right) });
    }
    if (columns.length > MOST_PROSE_COLUMNS) break;
  }
  return columns.sort((a, b) => a.left - b.left).map(({ lines }) => lines);
}

/** Prose is wide, and its sentences run on from a full line into the next. A table's cells each begin anew. */
function isProse(lines: Run[]): boolean {
  const [left, right] = [leftOf(lines), rightOf(lines)];
  const runsOn = lines.slice(1).filter((line, at) => {
    const above = lines[at] as Run;
    const room = right - above.right;
    if (!follows(above, line) || SENTENCE_END.test(above.text)) return false;
    return UNSPACED.test(line.text.charAt(0))
      ? room < 1.5 * line.size
      : room < (right - left) / 4 && /^\p{Ll}/u.test(line.text);
  });
  const isWide = right - left > NARROWEST_PROSE * (lines[0] as Run).size;
  return isWide && runsOn.length >= Math.max(1, (lines.length - 1) / 3);
}

/** Cuts a page into the parts that are read one after another. Each column of prose is one. */
function partsOf(runs: Run[]): Run[][] {
  const parts: Run[][] = [[]];
  for (let at = 0; at < runs.length; ) {
    const columns = columnsFrom(runs, at);
    const band = runs.slice(at, at + columns.flat().length);
    const hasSentences = band.some(({ text }) => /\p{L}\p{L}[.!?](?:\s|$)|[。！？]/u.test(text));
    if (columns.length > 1 && hasSentences && columns.every(isProse)) parts.push(...columns, []);
    else for (const run of band) last(parts).push(run);
    at += band.length;
  }
  return parts;
}

/** The fullest rows give the columns. Nothing, if their cells do not stand below one another. */
function tableOf(rows: Row[]): string | undefined {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  if (rows.length < 2 || width < 2) return undefined;
  const full = rows.filter((row) => row.length === width);
  const columns = Array.from({ length: width }, (_, at) => full.flatMap((row) => row[at] ?? [])).map((runs) => ({
    left: leftOf(runs),
    right: rightOf(runs),
  }));
  if (columns.some(({ left }, at) => left < (columns[at - 1]?.right ?? -Infinity))) return undefined;
  return markdownTable(
    rows.map((row) => {
      const texts: string[] = [];
      for (const cell of row) {
        const shared = columns.map(({ left, right }) => Math.min(right, rightOf(cell)) - Math.max(left, leftOf(cell)));
        // One that reaches over several columns stands in the first, and one that lies between them in the nearest.
        const at = shared.findIndex((width) => width > 0 || width === Math.max(...shared));
        texts[at] = `${texts[at] ?? ''} ${escapeInline(textOf(cell))}`;
      }
      return texts;
    }),
  );
}

function paragraphsOf(lines: Run[]): string[] {
  const paragraphs: Run[][] = [];
  for (const line of lines) {
    const above = paragraphs.at(-1)?.at(-1);
    const goesOn = above && follows(above, line) && Math.abs(above.size - line.size) < 0.15 * line.size;
    if (goesOn && !BULLET.test(line.text.charAt(0))) last(paragraphs).push(line);
    else paragraphs.push([line]);
  }
  return paragraphs
    .map(textOf)
    .map((text) => (BULLET.test(text.charAt(0)) ? `- ${escapeText(text.slice(1).trim())}` : escapeText(text)));
}

/** A PDF has no tables, only text at places. Text that stands in rows and columns is taken for one. */
function blocksOf(runs: Run[]): string[] {
  const stretches: Row[][] = [];
  for (const row of rowsOf(runs)) {
    const before = stretches.at(-1)?.at(-1);
    if (before && before.length > 1 === row.length > 1) last(stretches).push(row);
    else stretches.push([row]);
  }
  const asLines = (row: Row) =>
    row.length > 1 ? [{ ...(row[0]?.[0] as Run), text: row.map(textOf).join(' ') }] : row.flat();
  return stretches.flatMap((rows) => tableOf(rows) ?? paragraphsOf(rows.flatMap(asLines)));
}

export function pageToMarkdown(pieces: Run[]): string {
  return partsOf(joinWords(pieces)).flatMap(blocksOf).join('\n\n');
}
