import { z } from 'zod';
import { Problem } from '../../platform/problem.ts';
import { parseBoundedJson } from '../../platform/text/bounded-json.ts';

export const FORMAT = 'nightloom-export';
/** Of the file's layout. A change to the tables needs no new one: the header's migrations say what they were. */
export const FORMAT_VERSION = 1;

const header = z.object({
  exported_at: z.string(),
  migrations: z.array(z.string()).min(1),
  /** The last number that each sequence gave, by `table.column`. */
  sequences: z.record(z.string(), z.int().nonnegative()),
});
export type Header = z.infer<typeof header>;

/** What comes before a table's rows. */
export const heading = z.object({ table: z.string(), columns: z.array(z.string()).min(1) });
export type Heading = z.infer<typeof heading>;

/** Some rows of one table, each a JSON array of its columns' values as text. */
export interface Page extends Heading {
  rows: string[];
}

export const damaged = (why: string) => new Problem('invalid', `The file is damaged: ${why}. Nothing was restored.`);

export const notAnExport = () => new Problem('invalid', 'This is not a file from `nightloom export`.');

export const tooNew = (what: string) =>
  new Problem('invalid', `The file was written by a newer Nightloom (${what}). Upgrade, and restore it then.`);

export function parsed<T>(line: string, shape: z.ZodType<T>): T | undefined {
  try {
    const value = parseBoundedJson(line);
    return z.validate(shape, value) ? shape.parse(value) : undefined;
  } catch {
    return undefined;
  }
}

export function readHeader(line: string): Header {
  const kind = parsed(line, z.object({ format: z.literal(FORMAT), version: z.int().positive() }));
  if (!kind) throw notAnExport();
  if (kind.version > FORMAT_VERSION) throw tooNew(`format ${kind.version}`);
  const read = parsed(line, header);
  if (!read) throw damaged('its first line is incomplete');
  return read;
}
