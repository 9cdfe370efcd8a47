import { join } from 'node:path';
import { type Database, openDatabase, sql } from '../../../platform/db/database.ts';
import { runningService } from '../../../workers/home.ts';
import { freePort } from '../../../workers/servers/ports.ts';
import { socketFolder, socketUrl } from '../../../workers/servers/postgres-socket.ts';
import { pseudonym } from '../../../workers/servers/temporal-seal.ts';
import { up } from '../processes.ts';

export const USERS = 100;
export const userIds = Array.from({ length: USERS }, (_, n) => `user-${n}`);
/** 1.6 kB. */
export const BODY = 'Oolong is rolled and roasted, and a second steeping is the best. '.repeat(25);

export const addUsers = (db: Database, prefix: string, count: number) =>
  db.run(sql`INSERT INTO nightloom.users (id) SELECT ${prefix} || '-' || n FROM generate_series(0, ${count - 1}) n`);

/** `nightloom up` with its default waits and no Ollama, and a way into its Postgres. */
export async function startStage(home: string, env: Record<string, string>) {
  const service = up(home, ['--scheduler-disabled'], {
    ...env,
    NIGHTLOOM_ENCODERS: 'off',
    OLLAMA_HOST: `127.0.0.1:${await freePort()}`,
  });
  const { temporal } = await service.report();
  const url = socketUrl((await socketFolder(join(home, 'postgres'))).path, 'nightloom');
  const db = openDatabase(url, 2);
  await addUsers(db, 'user', USERS).catch((cause) => {
    throw new Error('This scene needs a real Postgres, which Nightloom gets with micromamba, mamba or conda.', {
      cause,
    });
  });
  const { temporalKey } = await runningService(home);
  const graphId = (user: string) => `graph-evolve:${pseudonym(temporalKey, `graph-evolve:${user}`)}`;
  return { service, url, db, temporalAddress: temporal, graphId };
}
