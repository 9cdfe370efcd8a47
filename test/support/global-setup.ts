import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { packagePath } from '../../platform/package-root.ts';
import { messageOf } from '../../platform/problem.ts';
import { type EngineName, startPostgres } from '../../workers/servers/postgres.ts';
import { temporalProgram } from '../../workers/servers/temporal-program.ts';
import { temporalPool } from './temporal-pool.ts';

declare module 'vitest' {
  interface ProvidedContext {
    serversUrl: string;
    temporalCli: { path?: string; problem?: string };
  }
}

/** The tests share their servers. Each starts when a test first asks, so pure tests pay nothing. */
export default async function setup(project: TestProject) {
  const home = await mkdtemp(join(tmpdir(), 'nightloom-tests-'));
  const options = { home, say: console.error, disposable: true, engine: process.env.TEST_ENGINE as EngineName };
  const temporals = temporalPool(home);
  const running: { stop(): Promise<unknown> }[] = [temporals];

  const resources = {
    async postgres() {
      const server = await startPostgres(options);
      running.push(server);
      return server;
    },
    async template() {
      const { openDatabase } = await import('../../platform/db/database.ts');
      const { migrate } = await import('../../platform/db/migrate.ts');
      const { url, engine, stop } = await get('postgres');
      if (engine === 'pglite') {
        const db = openDatabase(url);
        await migrate(db, packagePath('platform/db/migrations')).finally(db.close);
        await stop();
        return { folder: join(home, 'pglite') };
      }
      const admin = openDatabase(url, 1);
      await admin.pool.query('CREATE DATABASE migrated').finally(admin.close);
      const db = openDatabase(url.replace('/postgres?', '/migrated?'));
      await migrate(db, packagePath('platform/db/migrations')).finally(db.close);
      return { name: 'migrated' };
    },
  };
  const started = {};
  const get = (name) => (started[name] ??= resources[name]());
  const services = { temporal: temporals.borrow, 'temporal-done': temporals.giveBack };

  const desk = createServer(async (request, response) => {
    try {
      const [, name, argument] = request.url.split('/');
      response.end(JSON.stringify(await (services[name]?.(argument) ?? get(name))));
    } catch (error) {
      response.writeHead(500).end(messageOf(error));
    }
  });
  await once(desk.listen(0, '127.0.0.1'), 'listening');
  project.provide('serversUrl', `http://127.0.0.1:${(desk.address() as AddressInfo).port}`);
  project.provide(
    'temporalCli',
    await temporalProgram(console.error).then(
      (path) => ({ path }),
      (error) => ({ problem: messageOf(error) }),
    ),
  );

  return async () => {
    desk.close();
    desk.closeAllConnections();
    await Promise.allSettled(Object.values(started));
    await Promise.all(running.map((server) => server.stop()));
    await rm(home, { recursive: true, force: true });
  };
}
