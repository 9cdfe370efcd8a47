import { type Queryable, raw, sql } from '../../../platform/db/database.ts';
import { appliedMigrations } from '../../../platform/db/migrate.ts';
import type { Header, Page } from '../export-format.ts';
import { ONLY_ROWS, WITHHELD } from './exceptions.ts';
import { carriedTables, isOwned } from './ownership.ts';
import { quoted, readSequences, readTables, storedColumns, type Table, useStandardText } from './schema.ts';

const PAGE_ROWS = 5000;
const PAGE_BYTES = 2_000_000;

/** One row may hold a document, so their sizes are read first. Postgres knows them without reading the values. */
async function* placesOf(tx: Queryable, table: Table, condition: string): AsyncGenerator<string[]> {
  const sizes = storedColumns(table).map(
    ({ name, type }) =>
      `coalesce(${['text', 'bytea'].includes(type) ? 'octet_length' : 'pg_column_size'}(t.${quoted(name)}), 0)`,
  );
  await tx.run(
    raw(`DECLARE exported NO SCROLL CURSOR FOR
      SELECT t.ctid AS place, ${sizes.join(' + ')} AS bytes FROM ${table.path} t WHERE ${condition}`),
  );
  for (let more = true; more; ) {
    const rows = await tx.rows<{ place: string; bytes: number }>(raw(`FETCH ${PAGE_ROWS} FROM exported`));
    let [places, total] = [[] as string[], 0];
    for (const { place, bytes } of rows) {
      if (places.length > 0 && total + bytes > PAGE_BYTES) {
        yield places;
        [places, total] = [[], 0];
      }
      places.push(place);
      total += bytes;
    }
    if (places.length > 0) yield places;
    more = rows.length === PAGE_ROWS;
  }
  await tx.run(sql`CLOSE exported`);
}

/** One user's rows, or with null all users'. `tx` must be a snapshot. */
export async function readUserData(tx: Queryable, user: string | null) {
  await useStandardText(tx);
  await tx.run(sql`SET LOCAL cursor_tuple_fraction = 1`);
  const tables = carriedTables(await readTables(tx, 'nightloom'));
  const header: Header = {
    exported_at: (await tx.one<{ now: Date }>(sql`SELECT now()`)).now.toISOString(),
    migrations: await appliedMigrations(tx),
    sequences: await readSequences(tx, tables),
  };

  async function* pages(): AsyncGenerator<Page> {
    for (const table of tables) {
      const columns = storedColumns(table).flatMap(({ name }) => (`${table.name}.${name}` in WITHHELD ? [] : name));
      const values = raw(`to_json(ARRAY[${columns.map((name) => `${quoted(name)}::text`)}])::text`);
      const condition = `${isOwned(tables, table, user)} AND ${ONLY_ROWS[table.name] ?? 'true'}`;
      for await (const places of placesOf(tx, table, condition)) {
        const rows = await tx.rows<{ line: string }>(sql`
          SELECT ${values} AS line FROM unnest(${places}::tid[]) given (exported_place)
          CROSS JOIN LATERAL (SELECT * FROM ${raw(table.path)} WHERE ctid = exported_place LIMIT 1) t`);
        yield { table: table.name, columns, rows: rows.map(({ line }) => line) };
      }
    }
  }
  return { header, pages: pages() };
}
