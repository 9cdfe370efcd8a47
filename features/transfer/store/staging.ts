import pg from 'pg';
import { lock, type Queryable, raw, sql } from '../../../platform/db/database.ts';
import type { Migration } from '../../../platform/db/migrate.ts';
import { damaged, type Header, type Page, tooNew } from '../export-format.ts';
import { carriedTables } from './ownership.ts';
import { quoted, readTables, setSequence, type Table, useStandardText, withoutTriggers } from './schema.ts';

/** It lives only inside a restore's transaction, so nobody else ever sees it. */
export const STAGE = 'nightloom_restore';

async function apply(tx: Queryable, migrations: Migration[]): Promise<void> {
  for (const { text } of migrations) await tx.run(raw(text.replace(/\bnightloom\b/g, STAGE)));
}

/** Postgres's classes of errors for a bad value and a broken constraint. */
const isBadRow = (error: unknown) => error instanceof pg.DatabaseError && /^2[23]/.test(error.code ?? '');

async function load(tx: Queryable, tables: Table[], { table: name, columns, rows }: Page): Promise<void> {
  const table = tables.find((each) => each.name === name);
  if (!table) {
    throw damaged(`it holds rows of ${JSON.stringify(name)}, and its migrations make no such table`);
  }
  const values = columns.map((column, index) => {
    const type = table.columns.find((each) => each.name === column && !each.generated)?.type;
    if (!type) throw damaged(`the table ${name} has no column ${JSON.stringify(column)}`);
    return `(line ->> ${index})::${type}`;
  });
  await tx
    .run(sql`
      INSERT INTO ${raw(`${table.path} (${columns.map(quoted)})`)} OVERRIDING SYSTEM VALUE
      SELECT ${raw(values.join())} FROM jsonb_array_elements(${`[${rows}]`}::jsonb) line`)
    .catch((error) => {
      throw isBadRow(error) ? damaged(`a row of ${name} is not valid (${error.code})`) : error;
    });
}

/**
 * Builds the schema as it was when the file was written, fills it, and migrates it as an upgrade would have. So an old
 * file needs no code of its own, and a damaged one never comes near the live tables.
 */
export async function stage(tx: Queryable, migrations: Migration[], header: Header, pages: AsyncIterable<Page>) {
  const unknown = header.migrations.find((name) => !migrations.some((known) => known.name === name));
  if (unknown) throw tooNew(`migration ${unknown}`);
  const hadRun = ({ name }: Migration) => header.migrations.includes(name);

  await lock(tx, 'migrate');
  await tx.run(raw(`CREATE SCHEMA ${STAGE}`));
  await apply(tx, migrations.filter(hadRun));
  await useStandardText(tx);
  const tables = await readTables(tx, STAGE);
  const keys = tables.flatMap(({ path, foreignKeys }) => foreignKeys.map((key) => ({ ...key, path })));
  const alter = (words: (key: (typeof keys)[number]) => string) =>
    tx.run(raw(keys.map((key) => `ALTER TABLE ${key.path} ${words(key)};`).join('\n')));

  // The live tables check every reference, so these need not.
  await alter(({ name }) => `DROP CONSTRAINT ${quoted(name)}`);
  await withoutTriggers(tx, tables, async () => {
    for await (const page of pages) await load(tx, tables, page);
  });
  await alter(({ name, definition }) => `ADD CONSTRAINT ${quoted(name)} ${definition} NOT VALID`);
  for (const { name, columns } of tables) {
    for (const column of columns.filter(({ sequence }) => sequence)) {
      await setSequence(tx, column, header.sequences[`${name}.${column.name}`] ?? 0);
    }
  }
  await tx.run(raw(`ANALYZE ${tables.map(({ path }) => path)}`));

  await apply(
    tx,
    migrations.filter((migration) => !hadRun(migration)),
  );
  return carriedTables(await readTables(tx, STAGE));
}

/** Each user in the file, with the number of their notes, and whether the database has one of that name. */
export function stagedUsers(tx: Queryable) {
  return tx.rows<{ id: string; notes: number; taken: boolean }>(sql`
    SELECT id, (SELECT count(*) FROM ${raw(STAGE)}.notes WHERE user_id = u.id) AS notes,
      EXISTS (SELECT FROM nightloom.users WHERE id = u.id) AS taken
    FROM ${raw(STAGE)}.users u ORDER BY id`);
}

export async function dropStage(tx: Queryable): Promise<void> {
  await tx.run(raw(`DROP SCHEMA ${STAGE} CASCADE`));
}
