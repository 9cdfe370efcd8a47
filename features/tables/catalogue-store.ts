import { type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { codeOf } from '../../platform/problem.ts';
import type { Mapping, Relation } from './mapping.ts';

/** A name that is no SQL name, or leads into another database. */
const BAD_NAME = ['42601', '42602', '0A000'];

function readRelation(db: Queryable, which: Sql): Promise<Relation | undefined> {
  return db.first(sql`
    SELECT nspname AS schema, relname AS "table", format('%I.%I', nspname, relname) AS path,
      relkind IN ('r', 'p') AS "isTable", relispartition AS "isPartition", greatest(reltuples, 0) AS "estimatedRows",
      has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
        AND has_any_column_privilege(c.oid, 'UPDATE') AS "mayRead",
      row_security_active(c.oid) AS "hidesRows",
      to_json(ARRAY(
        SELECT json_build_object('name', attname, 'type', coalesce(base.typname, t.typname), 'notNull', attnotnull)
        FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_type base ON base.oid = t.typbasetype
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)) AS columns,
      to_json(ARRAY(
        SELECT (
          SELECT json_agg(json_build_object('name', attname, 'schema', o.nspname) ORDER BY place)
          FROM generate_series(0, indnkeyatts - 1) place
          JOIN pg_attribute ON attrelid = c.oid AND attnum = indkey[place]
          JOIN pg_opclass class ON class.oid = indclass[place] JOIN pg_namespace o ON o.oid = opcnamespace)
        FROM pg_index WHERE indrelid = c.oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
        ORDER BY indisprimary DESC, indexrelid)) AS "uniqueIndexes",
      to_json(ARRAY(
        SELECT json_build_object('function', proname, 'fires', tgenabled IN ('O', 'A'))
        FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid WHERE tgrelid = c.oid AND NOT tgisinternal)) AS triggers
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE ${which}`);
}

export const relationOf = (db: Queryable, { schema, table }: Mapping) =>
  readRelation(db, sql`nspname = ${schema} AND relname = ${table}`);

/**
 * By its name as it stands, since a shell takes quotes off, or else as SQL reads it. A role named nightloom has our
 * schema first on its path, where our `notes` would hide the application's.
 */
export async function findRelation(db: Queryable, name: string): Promise<Relation | undefined> {
  const asItStands = sql`(relname::text = ${name} AND nspname = ANY (current_schemas(false)))
    OR nspname || '.' || relname = ${name} ORDER BY nspname = 'nightloom', array_position(current_schemas(false), nspname)`;
  return (
    (await readRelation(db, asItStands)) ??
    readRelation(db, sql`c.oid = to_regclass(${name})`).catch((error) => {
      if (BAD_NAME.includes(codeOf(error) ?? '')) return undefined;
      throw error;
    })
  );
}
