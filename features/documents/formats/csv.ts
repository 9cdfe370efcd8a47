import { CsvError, parse } from 'csv-parse/sync';
import { MAX_NOTE_BYTES } from '../../../platform/markdown/note-limits.ts';
import { decodeText } from '../../../platform/text/decode-text.ts';
import type { Extracted } from '../formats.ts';
import { Refusal, tooMuchText } from '../refusal.ts';
import { sheetToMarkdown } from './sheet.ts';
import { refuseBinary } from './signatures.ts';

/** Of two that fit equally well, the earlier wins: a comma is the likelier one to stand inside a cell. */
const SEPARATORS = ['\t', ';', ',', '|'];
const SAMPLED_ROWS = 200;
const DECIMAL_COMMAS = /^\s*[-+]?\d{1,3}(\.?\d{3})*,\d+\s*$/;

function rowsOf(text: string, delimiter: string, most?: number): string[][] {
  return parse(text, {
    delimiter,
    record_delimiter: '\n',
    relax_column_count: true,
    relax_quotes: true,
    ltrim: delimiter !== '\t',
    to: most,
  });
}

/** The share of rows that have the commonest number of cells, if that is two or more. Stray quotes count against it. */
function fitOf(text: string, delimiter: string): number {
  try {
    const rows = rowsOf(text, delimiter, SAMPLED_ROWS).filter((row) => row.length > 1 || row[0]?.trim());
    const counts = new Map<number, number>();
    for (const { length } of rows) if (length > 1) counts.set(length, (counts.get(length) ?? 0) + 1);
    const split = rows.filter((row) => row.length > 1).length;
    const stray = rows.filter((row) =>
      row.some((cell) => cell.split('"').length % 2 === 0 || /^".*"./s.test(cell)),
    ).length;
    // Lines above the header are not split. A single column with a separator here and there is no table.
    if (split === 0 || (rows[0]?.length === 1 && split < 2)) return 0;
    return (Math.max(...counts.values()) + split - stray / 2) / rows.length;
  } catch {
    return 0;
  }
}

function separatorOf(text: string): string {
  const [, ...lines] = text.trim().split('\n', SAMPLED_ROWS);
  const fits = SEPARATORS.map((separator) => fitOf(text, separator));
  const best = Math.max(...fits);
  const oneColumn =
    !text.split('\n', 1)[0]?.includes(',') && lines.length > 0 && lines.every((line) => DECIMAL_COMMAS.test(line));
  return oneColumn ? ';' : best > 0 ? (SEPARATORS[fits.indexOf(best)] as string) : ',';
}

export async function read(bytes: Buffer): Promise<Extracted> {
  const decoded = decodeText(bytes);
  refuseBinary(bytes, decoded.text);
  if (decoded.text.replace(/[\s",;|]+/g, '').length > MAX_NOTE_BYTES) throw tooMuchText();
  // Excel's own line for naming the separator.
  const [hint = '', stated] = /^"?sep=(.)"?[,;\t]*\n/i.exec(decoded.text) ?? [];
  const text = decoded.text.slice(hint.length);
  try {
    return { markdown: sheetToMarkdown(rowsOf(text, stated ?? separatorOf(text))), warnings: decoded.warnings };
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const row = Number(error.records) + 1;
    throw new Refusal(
      'corrupt',
      `A quote in row ${row} is never closed. Close it, or write it twice inside a quoted cell.`,
    );
  }
}
