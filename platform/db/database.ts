import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import sql, { raw, type Sql } from 'sql-template-tag';
import { DAY, SECOND } from '../../workflows/rules/duration.ts';
import { SQL_LIMIT_MS } from '../../workflows/rules/time-limits.ts';
import { codeOf, messageOf } from '../problem.ts';

export { empty, join, raw, type Sql } from 'sql-template-tag';
export { sql };

/** A pool or an open transaction. `bigint` columns arrive as numbers. */
export interface Queryable {
  rows<Row>(query: Sql): Promise<Row[]>;
  first<Row>(query: Sql): Promise<Row | undefined>;
  /** For a query that always gives a row. */
  one<Row>(query: Sql): Promise<Row>;
  /** Returns the number of rows affected. */
  run(query: Sql): Promise<number>;
}

interface Transactions {
  /** `work` must use only `tx`: waiting for a second connection would deadlock PGlite or a full pool. */
  transaction<T>(work: (tx: Queryable) => Promise<T>): Promise<T>;
  /** Reads that all see the same moment. */
  snapshot<T>(work: (tx: Queryable) => Promise<T>): Promise<T>;
}

export interface Database extends Queryable, Transactions {
  /** For work on all of a user's data at once, which cannot be cut into pages. Its statements have no time limit. */
  unhurried: Transactions;
  /**
   * For requests, which come in any number and would otherwise fill the pool with waiters for one locked row. A write
   * waits for a lock without its connection, and fails as contention after `patienceMs`. So a transaction's `work` may
   * be called again.
   */
  forRequests(patienceMs?: number): Database;
  pool: pg.Pool;
  close(): Promise<void>;
}

const CONNECT_TIMEOUT_MS = 10_000;
/** Longer than any page of work, so that it only ends a connection that has stalled. */
const STALL_TIMEOUT_MS = 90_000;
/** A frozen process must not keep its locks, a slow query is no outage, and compiling a plan never pays here. */
const TRANSACTION_SETTINGS = `SET LOCAL idle_in_transaction_session_timeout = '20s'; SET LOCAL jit = off;
  SET LOCAL statement_timeout = ${SQL_LIMIT_MS}`;
const UNHURRIED_SETTINGS = `SET LOCAL idle_in_transaction_session_timeout = '10min'; SET LOCAL jit = off;
  SET LOCAL statement_timeout = 0`;

/** A request's write waits this long for a lock in all, and this long at a time on a connection. */
const LOCK_PATIENCE_MS = 10 * SECOND;
const LOCK_TRY_MS = 100;
const LOCK_NOT_AVAILABLE = '55P03';
const MAY_LOCK = /\b(INSERT|UPDATE|DELETE|SHARE)\b/;
const [WRITING, READING] = ['ISOLATION LEVEL READ COMMITTED', 'ISOLATION LEVEL REPEATABLE READ READ ONLY'];

const givingWay = new WeakSet<Queryable>();

function queryable(client: pg.Pool | pg.PoolClient, query_timeout = STALL_TIMEOUT_MS): Queryable {
  const send = ({ text, values }: Sql) => client.query({ text, values, ...{ query_timeout } }).catch(markLoss);
  return {
    rows: async (query) => (await send(query)).rows,
    first: async (query) => (await send(query)).rows[0],
    async one(query) {
      const [row] = (await send(query)).rows;
      if (!row) throw new Error('A query that must give a row gave none.');
      return row;
    },
    run: async (query) => (await send(query)).rowCount ?? 0,
  };
}

export function openDatabase(url: string, connections = 10): Database {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString: url,
    max: connections,
    application_name: 'nightloom',
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: STALL_TIMEOUT_MS,
    keepAlive: true,
    types,
  });
  // A lost connection fails the query that uses it. Without these listeners it would also end the process.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));

  async function within<T>(mode: string, work: (tx: Queryable) => Promise<T>, hurried: boolean): Promise<T> {
    const client = await pool.connect().catch(markLoss);
    const tx = queryable(client, hurried ? STALL_TIMEOUT_MS : DAY);
    let broken = false;
    try {
      await tx.run(raw(`BEGIN ${mode}; ${hurried ? TRANSACTION_SETTINGS : UNHURRIED_SETTINGS}`));
      const result = await work(tx);
      await tx.run(sql`COMMIT`);
      return result;
    } catch (error) {
      broken = isConnectionLoss(error);
      if (!broken) await client.query('ROLLBACK').catch(() => (broken = true));
      throw error;
    } finally {
      client.release(broken);
    }
  }

  const transactions = (hurried: boolean): Transactions => ({
    transaction: (work) => within(WRITING, work, hurried),
    snapshot: (work) => within(READING, work, hurried),
  });

  function forRequests(patienceMs = LOCK_PATIENCE_MS): Database {
    const waiting = (ms: number) => `${WRITING}; SET LOCAL lock_timeout = ${ms}`;

    async function transaction<T>(work: (tx: Queryable) => Promise<T>): Promise<T> {
      const until = performance.now() + patienceMs;
      for (let pauseMs = 25; ; pauseMs = Math.min(2 * pauseMs, 2 * SECOND)) {
        let used: Queryable | undefined;
        const attempt = (tx: Queryable) => {
          used = tx;
          return work(tx);
        };
        try {
          return await within(waiting(LOCK_TRY_MS), attempt, true);
        } catch (error) {
          const gaveWay = used !== undefined && givingWay.has(used);
          if (codeOf(error) !== LOCK_NOT_AVAILABLE || gaveWay || performance.now() > until) throw error;
        }
        await sleep(pauseMs * Math.random());
      }
    }

    // These cost too much to begin again, so they take turns on one connection.
    let turn: Promise<unknown> = Promise.resolve();
    function inTurn<T>(work: (tx: Queryable) => Promise<T>): Promise<T> {
      const result = turn.then(() => within(waiting(patienceMs), work, false));
      turn = result.catch(() => {});
      return result;
    }

    const alone = <T>(query: Sql, send: (on: Queryable) => Promise<T>) =>
      MAY_LOCK.test(query.text) ? transaction(send) : send(db);
    return {
      ...db,
      rows: (query) => alone(query, (on) => on.rows(query)),
      first: (query) => alone(query, (on) => on.first(query)),
      one: (query) => alone(query, (on) => on.one(query)),
      run: (query) => alone(query, (on) => on.run(query)),
      transaction,
      unhurried: { ...db.unhurried, transaction: inTurn },
    };
  }

  const db: Database = {
    ...queryable(pool),
    ...transactions(true),
    unhurried: transactions(false),
    forRequests,
    pool,
    close: () => pool.end(),
  };
  return db;
}

/** Rows as a table in a query: `columns` is a column definition list, such as `id bigint, name text`. */
export function table(rows: object[], columns: string): Sql {
  return sql`(SELECT * FROM jsonb_to_recordset(${JSON.stringify(rows)}::jsonb) AS given(${raw(columns)}))`;
}

export const ping = (db: Queryable) => db.run(sql`SELECT`);

export async function hasRows(db: Queryable, query: Sql): Promise<boolean> {
  return (await db.first(sql`${query} LIMIT 1`)) !== undefined;
}

export function milliseconds(ms: number): Sql {
  return sql`make_interval(secs => ${ms / 1000}::float8)`;
}

/** Held until the transaction ends. Several are taken in one order, so that two takers cannot deadlock. */
export async function lock(tx: Queryable, ...names: string[]): Promise<void> {
  await tx.run(sql`
    SELECT pg_advisory_xact_lock(hashtextextended('nightloom:' || name, 0)) FROM unnest(${names.sort()}::text[]) name`);
}

/** Makes this transaction give way when it meets a row lock, so that a person's write never loses a deadlock to it. */
export async function giveWay(tx: Queryable): Promise<void> {
  givingWay.add(tx);
  await tx.run(sql`SET LOCAL lock_timeout = '200ms'`);
}

/** For a transaction of look-ups by key. The planner would trade each for a scan, if `LIMIT` ends it or the table is new. */
export const preferIndexes = (tx: Queryable) => tx.run(sql`SET LOCAL enable_seqscan = off`);

const SOCKET_CODES = new Set(['ECONNREFUSED', 'ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'ENOTFOUND', 'EAI_AGAIN']);
const DRIVER_MESSAGES = /^(Connection terminated|Query read timeout|timeout exceeded when|Client .* not queryable)/;

function looksLikeLoss(error: unknown): boolean {
  const code = codeOf(error) ?? '';
  if (error instanceof pg.DatabaseError) return /^(08|53|57P|25P03)/.test(code);
  const missingSocket = code === 'ENOENT' && (error as NodeJS.ErrnoException).syscall === 'connect';
  return SOCKET_CODES.has(code) || missingSocket || DRIVER_MESSAGES.test(messageOf(error));
}

const losses = new WeakSet<object>();

function markLoss(error: Error): never {
  if (looksLikeLoss(error)) losses.add(error);
  throw error;
}

/** True only of errors from Postgres: the same refusal from a job's own socket is that job's failure. */
export function isConnectionLoss(error: unknown): boolean {
  return error instanceof Error && losses.has(error);
}

export const DISK_FULL = '53100';

/** The wait for one of the pool's connections ran out. */
export function isPoolExhausted(error: unknown): boolean {
  return messageOf(error).startsWith('timeout exceeded when');
}

/** Another transaction held a row or took it away: the same work will succeed when it is tried again. */
export function isContention(error: unknown): boolean {
  return error instanceof pg.DatabaseError && /^(40|55P03|23503)/.test(error.code ?? '');
}
