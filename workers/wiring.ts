import type { Job } from '../activities/job.ts';
import { Parser } from '../activities/parser.ts';
import type { Services } from '../activities/services.ts';
import { connectModelServer } from '../models/connect.ts';
import { createEncoders } from '../models/encoders/encoders.ts';
import { Gate } from '../models/gate.ts';
import { type Database, openDatabase, ping } from '../platform/db/database.ts';
import { migrate } from '../platform/db/migrate.ts';
import { noteParserVersion } from '../platform/db/parses.ts';
import { createLog } from '../platform/log.ts';
import { packagePath } from '../platform/package-root.ts';
import { messageOf, Problem } from '../platform/problem.ts';
import type { Settings } from '../platform/settings.ts';
import { startThreads } from '../platform/threads.ts';
import { AwakeClock } from '../platform/time/awake-clock.ts';
import { createDispatcher } from './dispatcher.ts';
import { type Temporal, type TemporalTarget, temporalClient } from './temporal-client.ts';

export interface Servers {
  databaseUrl: string;
  temporal: TemporalTarget;
}

export interface Wiring {
  services: Services;
  temporal: Temporal;
  close(): Promise<void>;
}

/** Nothing is connected until it is used. */
export function wire(settings: Settings, jobs: readonly Job[], servers: Servers): Wiring {
  const temporal = temporalClient(servers.temporal);
  const base = {
    settings,
    jobs,
    db: openDatabase(servers.databaseUrl),
    dispatcher: createDispatcher(temporal, jobs),
    modelServer: connectModelServer(settings),
    threads: startThreads(),
    clock: new AwakeClock(),
    log: createLog(settings.logLevel),
  };
  const encoders = createEncoders(base);
  return {
    services: { ...base, encoders, gate: new Gate(base), parser: new Parser(base), nudge: () => {} },
    temporal,
    async close() {
      encoders.stop();
      base.clock.stop();
      await Promise.all([base.threads.stop(), temporal.close(), base.db.close()]);
    },
  };
}

async function reachDatabase(db: Database): Promise<void> {
  await ping(db).catch((cause) => {
    throw new Problem(
      'unavailable',
      `Postgres cannot be used (${messageOf(cause)}). Check DATABASE_URL, and that it is running.`,
      { cause },
    );
  });
}

export async function prepareDatabase(db: Database): Promise<void> {
  await reachDatabase(db);
  await migrate(db, packagePath('platform/db/migrations'));
  await noteParserVersion(db);
}
