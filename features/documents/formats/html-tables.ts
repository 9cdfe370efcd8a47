import type TurndownService from 'turndown';
import { checkCells, markdownTable } from './tables.ts';

/** As much of a DOM element as is used here. */
export interface Element {
  nodeName: string;
  parentNode: Element | null;
  firstElementChild: Element | null;
  nextElementSibling: Element | null;
  textContent: string;
  getAttribute(name: string): string | null;
  querySelector(selectors: string): Element | null | undefined;
}

const MOST_SPANNED_COLUMNS = 1000;

function childrenOf(parent: Element, ...names: string[]): Element[] {
  const children: Element[] = [];
  for (let child = parent.firstElementChild; child; child = child.nextElementSibling) {
    if (names.includes(child.nodeName)) children.push(child);
  }
  return children;
}

const cellsOf = (row: Element) => childrenOf(row, 'TD', 'TH');
/** In the order in which a browser shows them. */
const sectionsOf = (table: Element) =>
  ['THEAD', 'TBODY', 'TFOOT'].flatMap((name) => childrenOf(table, name)).map((section) => childrenOf(section, 'TR'));

/** Newsletters and old pages place their blocks with tables. */
function isLayout(table: Element): boolean {
  if (table.getAttribute('role') === 'presentation') return true;
  const rows = sectionsOf(table).flat().map(cellsOf);
  if (rows.some((cells) => cells.some((cell) => cell.nodeName === 'TH'))) return false;
  const narrow = rows.every((cells) => cells.length <= 1);
  const nests = Boolean(table.querySelector('table'));
  return (narrow && rows.length === 1) || (nests && (narrow || rows.length === 1));
}

function liesInData({ parentNode: parent }: Element, layouts: Map<Element, boolean>): boolean {
  if (!parent) return false;
  if (parent.nodeName !== 'TABLE') return liesInData(parent, layouts);
  if (!layouts.has(parent)) layouts.set(parent, isLayout(parent));
  return !layouts.get(parent) || liesInData(parent, layouts);
}

function spanOf(cell: Element, name: string, most: number): number {
  return Math.min(Math.max(Number.parseInt(cell.getAttribute(name) ?? '', 10) || 1, 1), most);
}

/** A cell that spans several places stands in the first of them. */
function gridOf(rows: Element[], textOf: (cell: Element) => string): string[][] {
  const takenUntil: number[] = [];
  return rows.map((row, at) => {
    const placed: string[] = [];
    let column = 0;
    for (const cell of cellsOf(row)) {
      while ((takenUntil[column] ?? 0) > at) column++;
      placed[column] = textOf(cell);
      const end = column + spanOf(cell, 'colspan', MOST_SPANNED_COLUMNS);
      checkCells(end);
      const until = at + spanOf(cell, 'rowspan', rows.length);
      for (; column < end; column++) takenUntil[column] = until;
    }
    return placed;
  });
}

/** Turndown converts a node's children first, so each cell's text is kept until its table has its turn. */
export function addTableRules(turndown: TurndownService): void {
  const texts = new Map<Element, string>();
  const layouts = new Map<Element, boolean>();
  const textOf = (cell: Element) => texts.get(cell) ?? '';

  function blocksOf(table: Element): string[] {
    const grid = sectionsOf(table)
      .flatMap((rows) => gridOf(rows, textOf))
      .filter((row) => row.some(Boolean));
    // Markdown has no table within a table.
    if (liesInData(table, layouts)) return grid.map((row) => row.filter(Boolean).join('; '));
    if (isLayout(table)) return grid.flat();
    const header = grid.findIndex((row) => row.length > 1);
    const titles = grid.splice(0, Math.max(0, header));
    return [...titles.flat(), markdownTable(grid)];
  }

  turndown.addRule('cell', {
    filter: ['td', 'th', 'caption'],
    replacement(content, cell: Element) {
      texts.set(cell, content.trim());
      return '';
    },
  });
  turndown.addRule('table', {
    filter: 'table',
    replacement(_, table: Element) {
      const blocks = [...childrenOf(table, 'CAPTION').map(textOf), ...blocksOf(table)];
      return `\n\n${blocks.filter(Boolean).join('\n\n')}\n\n`;
    },
  });
}
