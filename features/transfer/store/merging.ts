import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { isContention, type Queryable, raw, sql } from '../../../platform/db/database.ts';
import { codeOf, Problem } from '../../../platform/problem.ts';
import { SECOND } from '../../../workflows/rules/duration.ts';
import { SQL_LIMIT_MS } from '../../../workflows/rules/time-limits.ts';
import { CHANGE_LOG, ITEM_TABLES } from './exceptions.ts';
import { carriedTables, isOwned } from './ownership.ts';
import { idsIn, restoredValue, SHIFT_JSON, type Shifts } from './renumbering.ts';
import {
  quoted,
  readSequences,
  readTables,
  setSequence,
  storedColumns,
  type Table,
  withoutTriggers,
} from './schema.ts';

/** Under Postgres's `deadlock_timeout`, so that a restore gives way before a person's write is taken for the victim. */
const LOCK_WAIT_MS = 700;
const TIMED_OUT = '57014';

/** Until the transaction ends, others can read users' data and cannot write it. */
export async function holdUserData(tx: Queryable): Promise<Table[]> {
  const tables = carriedTables(await readTables(tx, 'nightloom'));
  for (const until = performance.now() + SQL_LIMIT_MS; performance.now() < until; await sleep(SECOND / 4)) {
    await tx.run(raw(`SAVEPOINT holding; SET LOCAL statement_timeout = ${LOCK_WAIT_MS}`));
    try {
      await tx.run(raw(`LOCK TABLE ${tables.map(({ path }) => path)} IN EXCLUSIVE MODE`));
      await tx.run(sql`SET LOCAL statement_timeout = 0; RELEASE holding`);
      return tables;
    } catch (error) {
      if (codeOf(error) !== TIMED_OUT && !isContention(error)) throw error;
      await tx.run(sql`ROLLBACK TO holding`);
    }
  }
  throw new Problem('conflict', 'Other transactions kept the tables for a minute. Nothing was restored. Try again.');
}

/**
 * A table's ids stay as they are if none is taken, and else all move past those in use. Either way the live sequence
 * passes every number that the source gave, since a job's records may still name a row that has gone.
 */
async function makeRoom(tx: Queryable, staged: Table[], live: Table[], user: string | null): Promise<Shifts> {
  const [theirs, ours] = [await readSequences(tx, staged), await readSequences(tx, live)];
  const shifts: Shifts = new Map();
  for (const table of live) {
    const from = staged.find(({ name }) => name === table.name);
    if (!from) continue;
    for (const column of table.columns.filter(({ sequence }) => sequence)) {
      const [id, name] = [`${table.name}.${column.name}`, quoted(column.name)];
      const isTaken = `EXISTS (SELECT FROM ${from.path} t JOIN ${table.path} l USING (${name}) WHERE ${isOwned(staged, from, user)})`;
      const lows = staged.flatMap((each) =>
        each.columns
          .filter((other) => idsIn(staged, each, other.name) === id && !other.type.endsWith('[]'))
          .map((other) => `(SELECT min(nullif(${quoted(other.name)}, 0)) FROM ${each.path})`),
      );
      // The relay and the jobs take only what is past the log's end for new.
      const moves = id === CHANGE_LOG ? 'true' : column.unique ? isTaken : 'false';
      const { low, high } = await tx.one<{ low: number | null; high: number | null }>(
        raw(
          `SELECT CASE WHEN ${moves} THEN least(${lows}) END AS low, (SELECT max(${name}) FROM ${table.path}) AS high`,
        ),
      );
      const last = Math.max(ours[id] ?? 0, high ?? 0);
      const shift = low === null ? 0 : Math.max(0, last - low + 1);
      shifts.set(id, shift);
      await setSequence(tx, column, Math.max(last, (theirs[id] ?? 0) + shift));
    }
  }
  return shifts;
}

function refusal(table: Table, error: unknown): unknown {
  if (!(error instanceof pg.DatabaseError) || !error.code?.startsWith('23')) return error;
  const why = `The file's ${table.name} do not fit this database. ${error.detail ?? error.message}`;
  return new Problem('conflict', `${why} Nothing was restored.`, { cause: error });
}

/** Copies one user's staged rows, or with null all, into the `live` tables, which the caller holds. */
export async function merge(tx: Queryable, staged: Table[], live: Table[], user: string | null, signal?: AbortSignal) {
  const shifts = await makeRoom(tx, staged, live, user);
  await tx.run(raw(SHIFT_JSON));
  let rows = 0;
  await withoutTriggers(tx, live, async () => {
    for (const table of live) {
      signal?.throwIfAborted();
      const from = staged.find(({ name }) => name === table.name);
      if (!from) continue;
      const columns = storedColumns(table).flatMap(({ name, type }) => {
        const column = from.columns.find((each) => each.name === name);
        if (!column) return [];
        const value = restoredValue(staged, from, column, shifts);
        return { name: quoted(name), value: column.type === type ? value : `(${value})::text::${type}` };
      });
      // An item that is renumbered can meet one that is not. Without its record, an item is only looked at again.
      const onConflict = ITEM_TABLES.includes(table.name) ? 'ON CONFLICT DO NOTHING' : '';
      const copy = `INSERT INTO ${table.path} (${columns.map(({ name }) => name)}) OVERRIDING SYSTEM VALUE
        SELECT ${columns.map(({ value }) => value)} FROM ${from.path} t WHERE ${isOwned(staged, from, user)} ${onConflict}`;
      const copied = await tx.run(raw(copy)).catch((error) => Promise.reject(refusal(table, error)));
      // Without fresh statistics, the checks of the next tables' references may read this one whole for each row.
      if (copied > 1000) await tx.run(raw(`ANALYZE ${table.path}`));
      rows += copied;
    }
  });
  return { rows, shifts };
}
