import { posix } from 'node:path';
import { MAX_NOTE_BYTES } from '../../../platform/markdown/note-limits.ts';
import type { Extracted } from '../formats.ts';
import { corrupt, tooMuchText } from '../refusal.ts';
import { escapeInline } from './escape.ts';
import { type Parts, unpack } from './package.ts';
import { type Row, sheetToMarkdown } from './sheet.ts';
import { readNumberFormats, type ShowNumber } from './xlsx-numbers.ts';
import { type Attributes, visitXml } from './xml.ts';

interface Book {
  strings: string[];
  show: ShowNumber;
  /** Cells can share one long string, so a small file can hold a great deal of text. */
  characters: number;
  uncalculated: number;
}

export const MOST_COLUMNS = 16_384;

const unescaped = (text: string) =>
  text.replace(/_x([\da-f]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
/** `rPh` holds the reading of Japanese text, which the sheet does not show. */
const isText = (name: string, parent: string | undefined) => name === 't' && parent !== 'rPh';

function relationsOf(parts: Parts, path: string) {
  const folder = posix.dirname(path);
  const xml = parts.get(posix.join(folder, '_rels', `${posix.basename(path)}.rels`));
  const relations: { id: string; type: string; path: string }[] = [];
  const open = (_: string, { Id: id, Type = '', Target = '' }: Attributes) => {
    if (id)
      relations.push({
        id,
        type: posix.basename(Type),
        path: posix.resolve('/', folder, Target).slice(1).toLowerCase(),
      });
  };
  if (xml) visitXml(xml, { open });
  return relations;
}

function readStrings(xml: Buffer): string[] {
  const strings: string[] = [];
  let string = '';
  visitXml(xml, {
    close(name, text, parent) {
      if (isText(name, parent)) string += text;
      if (name !== 'si') return;
      strings.push(unescaped(string));
      string = '';
    },
  });
  return strings;
}

function shown(book: Book, { t: type = 'n', s: style }: Attributes, value: string): string {
  if (type === 's') {
    const string = book.strings[Number(value)];
    if (string === undefined) throw corrupt("is damaged: a cell's text is missing");
    return string;
  }
  if (type === 'b') return value === '1' || value === 'true' ? 'TRUE' : 'FALSE';
  return type === 'n' || type === 'd' ? book.show(value, Number(style ?? 0)) : unescaped(value);
}

function columnOf(reference: string | undefined, before: number): number {
  const letters = /^[A-Z]+/.exec(reference ?? '')?.[0];
  const column = letters
    ? [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1
    : before + 1;
  if (column >= MOST_COLUMNS) throw corrupt('is damaged: a cell lies outside the sheet');
  return column;
}

function readSheet(book: Book, xml: Buffer): Row[] {
  const rows: Row[] = [];
  let [rowNumber, column, value, formula] = [0, -1, '', ''];
  let cell: Attributes = {};
  visitXml(xml, {
    open(name, attributes, parent) {
      if (name === 'row' && parent === 'sheetData') {
        const next = Number(attributes.r ?? rowNumber + 1);
        if (next > rowNumber + 1) rows.push([]);
        rows.push([]);
        [rowNumber, column] = [next, -1];
      } else if (name === 'c') [cell, column, value, formula] = [attributes, columnOf(attributes.r, column), '', ''];
    },
    close(name, text, parent) {
      if (name === 'f') formula = text;
      else if (name === 'v' || isText(name, parent)) value += text;
      else if (name === 'c' && (value || (formula && cell.t !== 'str'))) {
        const content = value ? shown(book, cell, value) : `=${formula}`;
        if (!value) book.uncalculated++;
        book.characters += content.length;
        if (book.characters > MAX_NOTE_BYTES) throw tooMuchText();
        (rows.at(-1) ?? [])[column] = content;
      }
    },
  });
  return rows;
}

export async function read(bytes: Buffer): Promise<Extracted> {
  const parts = await unpack(bytes);
  const partAt = (path = '') => {
    const part = parts.get(path);
    if (!part) throw corrupt('is not a whole workbook: a part is missing');
    return part;
  };
  const main = relationsOf(parts, '').find(({ type }) => type === 'officeDocument')?.path ?? 'xl/workbook.xml';
  const relations = relationsOf(parts, main);
  const sheets: { name: string; id: string | undefined }[] = [];
  let from1904 = false;
  visitXml(partAt(main), {
    open(name, attributes) {
      if (name === 'workbookPr') from1904 ||= ['1', 'true'].includes(attributes.date1904 ?? '');
      if (name !== 'sheet') return;
      const id = Object.entries(attributes).find(([attribute]) => attribute.endsWith(':id'))?.[1];
      sheets.push({ name: unescaped(attributes.name ?? ''), id });
    },
  });
  if (sheets.length === 0) throw corrupt('is not a workbook: it has no sheet');

  const [strings, styles] = ['sharedStrings', 'styles'].map((kind) =>
    parts.get(relations.find(({ type }) => type === kind)?.path ?? ''),
  );
  const book = {
    strings: strings ? readStrings(strings) : [],
    show: readNumberFormats(styles, from1904),
    characters: 0,
    uncalculated: 0,
  };
  let length = 0;
  const blocks = sheets.flatMap(({ name, id }) => {
    const tables = sheetToMarkdown(readSheet(book, partAt(relations.find((relation) => relation.id === id)?.path)));
    length += tables.length;
    if (length > MAX_NOTE_BYTES) throw tooMuchText();
    return [`## ${escapeInline(name.replace(/\s+/g, ' '))}`, tables];
  });
  const warning = 'Some formulas have no saved result and stand as they were written. Open the file and save it again.';
  return { markdown: blocks.filter(Boolean).join('\n\n'), warnings: book.uncalculated > 0 ? [warning] : [] };
}
