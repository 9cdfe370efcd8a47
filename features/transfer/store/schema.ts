import pg from 'pg';
import { table as given, type Queryable, raw, sql } from '../../../platform/db/database.ts';

export interface Column {
  name: string;
  type: string;
  nullable: boolean;
  generated: boolean;
  /** The sequence that numbers it. */
  sequence: string | null;
  /** A unique index covers it. */
  unique: boolean;
}

export interface ForeignKey {
  name: string;
  columns: string[];
  parent: string;
  parentColumns: string[];
  cascades: boolean;
  definition: string;
}

export interface Table {
  name: string;
  /** Quoted, and with its schema. */
  path: string;
  columns: Column[];
  foreignKeys: ForeignKey[];
  /** Those that are on, each with the words that turn it on. */
  triggers: { name: string; enable: string }[];
}

export const quoted = pg.escapeIdentifier;

const namesOf = (table: string, numbers: string) => `ARRAY(
  SELECT attname FROM unnest(${numbers}) WITH ORDINALITY k (attnum, place)
  JOIN pg_attribute USING (attnum) WHERE attrelid = ${table} ORDER BY place)`;

/** The tables of a schema, as Postgres's catalogue has them. */
export function readTables(db: Queryable, schema: string): Promise<Table[]> {
  return db.rows(sql`
    SELECT t.relname AS name, format('%I.%I', n.nspname, t.relname) AS path,
      to_json(ARRAY(
        SELECT json_build_object('name', attname, 'type', format_type(atttypid, atttypmod),
          'nullable', NOT attnotnull, 'generated', attgenerated <> '',
          'sequence', pg_get_serial_sequence(format('%I.%I', n.nspname, t.relname), attname),
          'unique', EXISTS (SELECT FROM pg_index WHERE indrelid = t.oid AND indisunique AND attnum = ANY (indkey)))
        FROM pg_attribute WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)) AS columns,
      to_json(ARRAY(
        SELECT json_build_object('name', conname, 'parent', p.relname, 'cascades', confdeltype = 'c',
          'columns', ${raw(namesOf('conrelid', 'conkey'))}, 'parentColumns', ${raw(namesOf('confrelid', 'confkey'))},
          'definition', pg_get_constraintdef(c.oid))
        FROM pg_constraint c JOIN pg_class p ON p.oid = confrelid
        WHERE conrelid = t.oid AND contype = 'f' AND p.relnamespace = n.oid ORDER BY conname)) AS "foreignKeys",
      to_json(ARRAY(
        SELECT json_build_object('name', tgname,
          'enable', CASE tgenabled WHEN 'A' THEN 'ENABLE ALWAYS' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE' END)
        FROM pg_trigger WHERE tgrelid = t.oid AND NOT tgisinternal AND tgenabled <> 'D')) AS triggers
    FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace
    WHERE n.nspname = ${schema} AND t.relkind = 'r' ORDER BY t.relname`);
}

export const storedColumns = (table: Table) => table.columns.filter(({ generated }) => !generated);

/** Values travel as text, and these make it the same text whatever a server's own settings are. */
export async function useStandardText(tx: Queryable): Promise<void> {
  await tx.run(sql`
    SET LOCAL datestyle = 'ISO, YMD'; SET LOCAL intervalstyle = 'iso_8601'; SET LOCAL timezone = 'UTC';
    SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'`);
}

/** The last number that each of these tables' sequences gave, by `table.column`. */
export async function readSequences(db: Queryable, tables: Table[]): Promise<Record<string, number>> {
  const all = tables.flatMap((table) =>
    table.columns.flatMap(({ name, sequence }) => (sequence ? { id: `${table.name}.${name}`, sequence } : [])),
  );
  const rows = await db.rows<{ id: string; last: number }>(sql`
    SELECT id, coalesce(pg_sequence_last_value(sequence::regclass), 0) AS last
    FROM ${given(all, 'id text, sequence text')} sequences`);
  return Object.fromEntries(rows.map(({ id, last }) => [id, last]));
}

export async function setSequence(tx: Queryable, { sequence }: Column, last: number): Promise<void> {
  if (last > 0) await tx.run(sql`SELECT setval(${sequence}::regclass, ${last})`);
}

/** Rows that are put back are no new writes. The changes to triggers last only as long as `work`. */
export async function withoutTriggers<T>(tx: Queryable, tables: Table[], work: () => Promise<T>): Promise<T> {
  const alter = (words: (enable: string) => string) =>
    tables.flatMap(({ path, triggers }) =>
      triggers.map(({ name, enable }) => `ALTER TABLE ${path} ${words(enable)} TRIGGER ${quoted(name)};`),
    );
  // A table cannot be altered while a check of its rows is put off.
  const run = (statements: string[]) => tx.run(raw(['SET CONSTRAINTS ALL IMMEDIATE;', ...statements].join('\n')));
  await run(alter(() => 'DISABLE'));
  const result = await work();
  await run(alter((enable) => enable));
  return result;
}
