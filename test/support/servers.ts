import { randomUUID } from 'node:crypto';
import { mkdtempSync, realpathSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inject, onTestFinished } from 'vitest';
import { type Database, openDatabase } from '../../platform/db/database.ts';
import { messageOf } from '../../platform/problem.ts';

export { freePort } from '../../workers/servers/ports.ts';

/** It only ends a test that would hang, so it has room for a slow machine on which four files run at once. */
const PATIENCE_MS = 180_000;

const LONGEST_PAUSE_MS = 300;

const fileCleanups: (() => unknown)[] = [];

export async function cleanUpFile(): Promise<void> {
  for (const cleanup of fileCleanups.splice(0).reverse()) await cleanup();
}

/** Runs `cleanup` when the test finishes, latest first. Called from `beforeAll`, it waits for the end of the file. */
export function whenFinished(cleanup: () => unknown): void {
  try {
    onTestFinished(async () => void (await cleanup()));
  } catch {
    fileCleanups.push(cleanup);
  }
}

async function shared(name: string): Promise<any> {
  const response = await fetch(`${inject('serversUrl')}/${name}`, { headers: { connection: 'close' } });
  if (!response.ok) throw new Error(`The tests' ${name} could not be set up: ${await response.text()}`);
  return response.json();
}

const uniqueName = () => `test_${randomUUID().replaceAll('-', '').slice(0, 16)}`;

export function tempFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'nightloom-')));
  whenFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Polls until `condition` gives something truthy, and returns that. A condition that throws is asked again. */
export async function until<T>(
  description: string,
  condition: () => T | Promise<T>,
  { timeoutMs = PATIENCE_MS } = {},
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = performance.now() + timeoutMs;
  for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 1.5, 100)) {
    const asked = performance.now();
    let cause: unknown;
    try {
      const value = await condition();
      if (value) return value as Exclude<NonNullable<T>, false>;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadline) {
      const detail = cause ? ` (${messageOf(cause)})` : '';
      throw new Error(`Waited ${timeoutMs} ms in vain until ${description}${detail}`, { cause });
    }
    // A costly condition must not take the CPU from the work that it waits for.
    await sleep(Math.max(pauseMs, Math.min(3 * (performance.now() - asked), LONGEST_PAUSE_MS)));
  }
}

/** Which engine `privateDatabase` uses here. PGlite runs one transaction at a time. */
export async function databaseEngine(): Promise<'postgres' | 'pglite'> {
  return (await shared('postgres')).engine;
}

export async function skipOnPglite({ skip }): Promise<void> {
  skip((await databaseEngine()) === 'pglite', 'PGlite runs one transaction at a time.');
}

function connect(url: string): { url: string; db: Database } {
  const db = openDatabase(url);
  whenFinished(() => db.pool.ending || db.close());
  return { url, db };
}

/** PGlite has a single database, so each test gets a server. */
async function privatePglite(migrated: boolean) {
  const { startPostgres } = await import('../../workers/servers/postgres.ts');
  const home = tempFolder();
  if (migrated) await cp((await shared('template')).folder, join(home, 'pglite'), { recursive: true });
  const server = await startPostgres({ home, say: () => {}, engine: 'pglite' });
  whenFinished(server.stop);
  return connect(server.url);
}

let admin: Database;

/** A new database, dropped when the test finishes. */
export async function privateDatabase({ migrated = true } = {}): Promise<{ url: string; db: Database }> {
  const { url, engine } = await shared('postgres');
  if (engine === 'pglite') return privatePglite(migrated);
  const template = migrated ? (await shared('template')).name : 'template0';
  const name = uniqueName();
  admin ??= openDatabase(url, 2);
  // Copying files costs half of what the default does, which writes every page to the log too.
  await admin.pool.query(`CREATE DATABASE ${name} TEMPLATE ${template} STRATEGY FILE_COPY`);
  whenFinished(() => admin.pool.query(`DROP DATABASE IF EXISTS ${name} WITH (FORCE)`));
  return connect(url.replace('/postgres?', `/${name}?`));
}

/** A new namespace on a shared Temporal. Its Schedules are deleted when the test finishes, so that they stop firing. */
export async function privateNamespace(): Promise<{ address: string; namespace: string }> {
  const { Client, Connection } = await import('@temporalio/client');
  const { address, number } = await shared('temporal');
  whenFinished(() => shared(`temporal-done/${number}`));
  const namespace = uniqueName();
  const connection = await Connection.connect({ address });
  const client = new Client({ connection, namespace });
  whenFinished(async () => {
    for await (const { scheduleId } of client.schedule.list()) {
      // The list lags, and may name a Schedule that the test has deleted.
      await client.schedule
        .getHandle(scheduleId)
        .delete()
        .catch(() => {});
    }
    await connection.close();
  });
  const workflowExecutionRetentionPeriod = { seconds: 86_400 as any };
  await connection.workflowService.registerNamespace({ namespace, workflowExecutionRetentionPeriod });
  await until('the namespace is usable', async () => {
    await connection.workflowService.describeTaskQueue({ namespace, taskQueue: { name: 'probe' }, taskQueueType: 1 });
    return client.workflow.count();
  });
  return { address, namespace };
}

export function temporalCli(): string {
  const { path, problem } = inject('temporalCli');
  if (!path) throw new Error(problem);
  return path;
}
