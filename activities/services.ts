import type { Encoders } from '../models/encoders/encoders.ts';
import type { Gate } from '../models/gate.ts';
import type { ModelServer } from '../models/server.ts';
import type { Database } from '../platform/db/database.ts';
import type { Log } from '../platform/log.ts';
import type { Settings } from '../platform/settings.ts';
import type { Threads } from '../platform/threads.ts';
import type { AwakeClock } from '../platform/time/awake-clock.ts';
import type { Dispatcher } from '../workflows/contract.ts';
import type { Job } from './job.ts';
import type { Parser } from './parser.ts';

/** What activities and operations are handed. A process has one of each. */
export interface Services {
  settings: Settings;
  /** The catalogue, then the operator's own jobs. */
  jobs: readonly Job[];
  db: Database;
  dispatcher: Dispatcher;
  modelServer: ModelServer;
  gate: Gate;
  encoders: Encoders;
  parser: Parser;
  threads: Threads;
  clock: AwakeClock;
  log: Log;
  /** Tells this process's relay, if it has one, that the outbox or the wake-ups have grown. */
  nudge(): void;
}
