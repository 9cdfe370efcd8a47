import { createHash } from 'node:crypto';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { z } from 'zod';
import { codeOf } from '../../platform/problem.ts';
import {
  damaged,
  FORMAT,
  FORMAT_VERSION,
  type Header,
  heading,
  notAnExport,
  type Page,
  parsed,
  readHeader,
} from './export-format.ts';

const MB = 2 ** 20;
const LONGEST_HEADER_BYTES = MB;
/** Postgres takes no longer JSON value. */
export const LONGEST_ROW_BYTES = 255 * MB;
const PAGE_CHARACTERS = 2 * MB;
const [NEWLINE, GZIP] = [0x0a, 0x1f];

const ending = z.strictObject({ sha256: z.string() });

/** The file's text: a header, each table's heading and rows, and a checksum of all those lines. */
export async function* exportText(header: Header, pages: AsyncIterable<Page>): AsyncGenerator<string> {
  const hash = createHash('sha256');
  function lines(...all: string[]) {
    const text = `${all.join('\n')}\n`;
    hash.update(text);
    return text;
  }
  yield lines(JSON.stringify({ format: FORMAT, version: FORMAT_VERSION, ...header }));
  let current: string | undefined;
  for await (const { table, columns, rows } of pages) {
    if (table !== current) yield lines(JSON.stringify({ table, columns }));
    current = table;
    yield lines(...rows);
  }
  yield `${JSON.stringify({ sha256: hash.digest('hex') })}\n`;
}

/** A browser may have unpacked the file. */
async function* unpacked(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const chunks = input[Symbol.asyncIterator]();
  const first = await chunks.next();
  if (first.done) return;
  async function* whole() {
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => chunks };
  }
  try {
    yield* first.value[0] === GZIP ? pipeline(Readable.from(whole()), createGunzip(), () => {}) : whole();
  } catch (error) {
    if (!codeOf(error)?.startsWith('Z_')) throw error;
    throw damaged(codeOf(error) === 'Z_BUF_ERROR' ? 'it is cut short' : 'it cannot be unpacked');
  }
}

/** Without blank lines, and without the BOM and the carriage returns that an editor may have added. */
async function* linesOf(input: AsyncIterable<Buffer>): AsyncGenerator<string, undefined> {
  let [pieces, bytes, begun] = [[] as Buffer[], 0, false];
  function take() {
    const line = Buffer.concat(pieces).toString().trim();
    [pieces, bytes] = [[], 0];
    begun ||= line !== '';
    return line;
  }
  for await (const chunk of unpacked(input)) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; start = end + 1, end = chunk.indexOf(NEWLINE, start)) {
      pieces.push(chunk.subarray(start, end));
      const line = take();
      if (line) yield line;
    }
    pieces.push(chunk.subarray(start));
    bytes += chunk.length - start;
    if (!begun && bytes > LONGEST_HEADER_BYTES) throw notAnExport();
    if (bytes > LONGEST_ROW_BYTES) throw damaged(`a line is over ${LONGEST_ROW_BYTES / MB} MB`);
  }
  const last = take();
  if (last) yield last;
}

/** `pages` throws at its end unless the file is whole, so nothing may be kept of them before that. */
export async function readExport(
  input: AsyncIterable<Buffer>,
): Promise<{ header: Header; pages: AsyncIterable<Page> }> {
  const lines = linesOf(input);
  const { value: first = '' } = await lines.next();
  const hash = createHash('sha256').update(`${first}\n`);

  async function* pages(): AsyncGenerator<Page> {
    let [page, characters] = [undefined as Page | undefined, 0];
    for await (const line of lines) {
      const isRow = line.startsWith('[');
      if (page?.rows.length && (!isRow || characters + line.length > PAGE_CHARACTERS)) {
        yield page;
        [page, characters] = [{ ...page, rows: [] }, 0];
      }
      if (page && isRow) {
        page.rows.push(line);
        characters += line.length;
      } else {
        const [next, end] = [parsed(line, heading), parsed(line, ending)];
        if (end && end.sha256 !== hash.digest('hex')) throw damaged('its checksum does not match');
        if (end && !(await lines.next()).done) throw damaged('it goes on after its end');
        if (end) return;
        if (!next) throw damaged('a line cannot be read');
        page = { ...next, rows: [] };
      }
      hash.update(`${line}\n`);
    }
    throw damaged('it is cut short');
  }
  return { header: readHeader(first), pages: pages() };
}
