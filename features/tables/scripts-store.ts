import { type Database, raw, sql } from '../../platform/db/database.ts';
import { codeOf, messageOf, Problem } from '../../platform/problem.ts';
import { columnsOf, isAt, literal, noteOf, quoted, READING } from './expressions-store.ts';
import { EVENTS, functionOf, type IndexColumn, type Layout, TABLE_JOB } from './mapping.ts';
import { lease } from './store.ts';

/** Longer than a job waits before it gives way, and shorter than Postgres waits before it ends a deadlock. */
const TRIGGER_WAIT = '500ms';
/** The application's writes queue behind this wait. Autovacuum yields after one second. */
const INSTALL_WAIT = '2s';

const TRANSITIONS = {
  INSERT: 'REFERENCING NEW TABLE AS new_rows ',
  UPDATE: 'REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows ',
  DELETE: 'REFERENCING OLD TABLE AS old_rows ',
  TRUNCATE: '',
};

/**
 * A changed row is read again, since another trigger may have changed it once more. A plan is kept from the first
 * statement for all later ones, so `OFFSET` holds each to a look at one row after another.
 */
function triggerBody(layout: Layout): string {
  const { path, rowIndex, noteIndex } = layout;
  const name = literal(layout.name);
  const [row, given] = [noteOf(layout, 'r'), noteOf(layout, 't')];
  const placesOf = (index: IndexColumn[]) => columnsOf(index, 't').map((column, place) => `${column} AS p${place}`);
  const isChanged = (index: IndexColumn[]) =>
    isAt(
      index,
      index.map((_, place) => `changed.p${place}`),
    );

  const versions = (rows: string) =>
    `SELECT ${placesOf(rowIndex)}, md5(ROW(${given.all}, ${given.isLive})::text) FROM ${rows} t`;
  const put = (rows: string) => `PERFORM nightloom.put_row(${name}, ${row.all})
    FROM (${rows}) changed,
      LATERAL (SELECT * FROM ${path} r WHERE ${isChanged(rowIndex)} AND ${row.isLive} OFFSET 0) r;`;

  const keys = (rows: string) =>
    `SELECT ${placesOf(noteIndex)}, ${given.user} AS owner, ${given.key} AS key FROM ${rows} t WHERE ${given.isLive}`;
  const drop = (rows: string) => `PERFORM nightloom.drop_row(${name}, changed.owner, changed.key)
    FROM (${rows}) changed
    WHERE NOT EXISTS (SELECT FROM ${path} r WHERE ${isChanged(noteIndex)} AND ${row.isLive}
      AND ${row.user} = changed.owner AND ${row.key} = changed.key OFFSET 0);`;

  return `BEGIN
  IF TG_OP = 'INSERT' THEN
    ${put(`SELECT ${placesOf(rowIndex)} FROM new_rows t`)}
  ELSIF TG_OP = 'UPDATE' THEN
    ${drop(`${keys('old_rows')}\n      EXCEPT ${keys('new_rows')}`)}
    ${put(`${versions('new_rows')}\n      EXCEPT ${versions('old_rows')}`)}
  ELSIF TG_OP = 'DELETE' THEN
    ${drop(keys('old_rows'))}
  ELSE
    PERFORM nightloom.drop_all_rows(${name});
  END IF;
  RETURN NULL;
EXCEPTION WHEN OTHERS THEN
  -- The application's write goes through whatever happens here, and its notes follow later.
  BEGIN
    PERFORM nightloom.request_comparison(${name}, SQLSTATE);
  EXCEPTION WHEN OTHERS THEN
  END;
  RETURN NULL;
END`;
}

/** A name may hold any character. */
function dollarQuoted(body: string): string {
  let tag = '$follow$';
  while (body.includes(tag)) tag = `$_${tag.slice(1)}`;
  return `${tag}\n${body} ${tag}`;
}

/** Its triggers go with it, on whatever table they are by now. */
const dropFunction = (name: string) => `DROP FUNCTION IF EXISTS nightloom.${functionOf(name)}() CASCADE;`;

const record = (name: string, mapping: string, phase: string) =>
  `INSERT INTO nightloom.followed_tables AS f (name, mapping, phase)
VALUES (${literal(name)}, ${mapping}, ${phase})
ON CONFLICT (name) DO UPDATE SET mapping = excluded.mapping, phase = excluded.phase, version = f.version + 1,
  place = NULL, failure = NULL, began_at = NULL, ended_at = NULL, leased_until = NULL;
DELETE FROM nightloom.comparison_requests WHERE name = ${literal(name)};
SELECT nightloom.request_comparison(${literal(name)});`;

/** Nothing here depends on a column, so no migration of the application is held up by it. It may be run again. */
export function followScript(layout: Layout): string {
  const { name, path, schema, table, columns, zone } = layout;
  const own = `nightloom.${functionOf(name)}()`;
  const settings = ['search_path = pg_catalog, pg_temp', `lock_timeout = '${TRIGGER_WAIT}'`, ...READING];
  const triggers = EVENTS.map(
    (event) => `CREATE TRIGGER ${quoted(`nightloom_${event.toLowerCase()}`)} AFTER ${event} ON ${path}
  ${TRANSITIONS[event]}FOR EACH STATEMENT EXECUTE FUNCTION ${own};`,
  );
  return [
    dropFunction(name),
    `-- It runs as its owner, so the application's role needs no rights in the schema nightloom.
CREATE FUNCTION ${own} RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
${settings.map((setting) => `SET ${setting}`).join(' ')}
AS ${dollarQuoted(triggerBody(layout))};
REVOKE EXECUTE ON FUNCTION ${own} FROM PUBLIC;`,
    triggers.join('\n'),
    `-- The job ${TABLE_JOB} then takes the rows that are there.
${record(name, literal(JSON.stringify({ schema, table, columns, zone })), 'NULL')}`,
  ].join('\n\n');
}

export const unfollowScript = (name: string, keepNotes: boolean) =>
  `${dropFunction(name)}\n\n-- The job ${TABLE_JOB} then removes the rest.
${record(name, 'NULL', keepNotes ? "'releasing'" : "'deleting'")}`;

/** All or nothing. With `leased`, the caller goes on to do the pages. */
export async function runScript(db: Database, name: string, script: string, leased: boolean): Promise<void> {
  await db
    .transaction(async (tx) => {
      // A page takes its locks in this order too.
      await tx.run(sql`SELECT FROM nightloom.followed_tables WHERE name = ${name} FOR NO KEY UPDATE`);
      await tx.run(raw(`SET LOCAL lock_timeout = '${INSTALL_WAIT}';\n${script}`));
      if (leased) await lease(tx, name);
    })
    .catch((cause) => {
      if (['55P03', '40P01'].includes(codeOf(cause) ?? '')) {
        throw new Problem('conflict', 'A long transaction holds the table, so nothing was changed. Try again.', {
          cause,
        });
      }
      if (codeOf(cause) !== '42501') throw cause;
      const advice = "Grant Nightloom's role TRIGGER on the table, or have a superuser run what --sql prints.";
      throw new Problem('forbidden', `Nothing was changed: ${messageOf(cause)}. ${advice}`, { cause });
    });
}
