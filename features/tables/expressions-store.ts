import pg from 'pg';
import type { IndexColumn, Layout } from './mapping.ts';

export const { escapeIdentifier: quoted, escapeLiteral: literal } = pg;

/** Whoever reads a row must make the same note of it, and see every row or fail. */
export const READING = ["timezone = 'UTC'", "datestyle = 'ISO'", "bytea_output = 'hex'", 'row_security = off'];

/** SQL for the parts of the note of the row with this alias. The trigger and the comparison share it. */
export function noteOf({ name, columns, zone, typeOf }: Layout, row: string) {
  const at = (column: string) => `${row}.${quoted(column)}`;
  // A column's own collation would keep our indexes from being used.
  const text = (column: string) => `(${at(column)}::text COLLATE "default")`;
  function time(column: string | undefined) {
    if (!column) return 'NULL::timestamptz';
    if (typeOf(column) !== 'date') return `${at(column)}::timestamptz`;
    return `((${at(column)} + time '12:00') AT TIME ZONE ${literal(zone)})`;
  }
  const { key, title, indexOnly, deleted } = columns;
  const step = (column: string) =>
    key.length === 1 ? text(column) : `replace(replace(${text(column)}, '%', '%25'), '/', '%2F')`;
  const note = {
    user: text(columns.user),
    key: `(${literal(`${name}/`)} || ${key.map(step).join(" || '/' || ")})`,
    body: text(columns.text),
    title: title ? `nullif(left(${text(title)}, 1000), '')` : 'NULL::text',
    indexOnly: indexOnly ? `(${at(indexOnly)} IS TRUE)` : 'NULL::boolean',
    createdAt: time(columns.createdAt),
    updatedAt: time(columns.updatedAt),
  };
  return {
    ...note,
    /** In the order of the arguments of `put_row`. */
    all: Object.values(note).join(', '),
    isLive: deleted ? `${at(deleted)} IS ${typeOf(deleted) === 'bool' ? 'NOT TRUE' : 'NULL'}` : 'true',
  };
}

export const columnsOf = (index: IndexColumn[], row: string) => index.map(({ name }) => `${row}.${quoted(name)}`);

/** The row `r` has these values in this index. */
export function isAt(index: IndexColumn[], values: string[]): string {
  const equals = (schema: string) => (schema === 'pg_catalog' ? '=' : `OPERATOR(${quoted(schema)}.=)`);
  return index.map(({ name, schema }, place) => `r.${quoted(name)} ${equals(schema)} ${values[place]}`).join(' AND ');
}
