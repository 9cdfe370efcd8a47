import type { WorkerSpan } from '../../../activities/store/uptime.ts';

/** What the rules judge. Times are by the clock of Postgres, and `undefined` is what could not be checked. */
export interface Facts {
  spans: WorkerSpan[];
  temporalAnswers: boolean;
  /** `folder` is null for the disk of Postgres, wherever that is. */
  fullDisk: { folder: string | null } | null;
  jobs: JobFacts[];
  vaults: VaultFacts[];
  /** The applications' tables that are followed, each with what keeps its notes from following, if anything. */
  tables: { name: string; fault: string | null }[];
  outbox: { rows: number; oldestAt: Date | null };
  locker: IdleLocker | undefined;
  brokenTriggers: BrokenTrigger[];
  /** The latest time at which a backstop found a change that the trigger had not, or a wake-up that was lost. */
  rescuedAt: Date | null;
  modelPaused: boolean;
  absences: { model: string; code: string; reason: string; since: Date }[];
}

export interface VaultFacts {
  id: number;
  user: string;
  folder: string;
  /** Why its last pass did not follow the folder, and what to do. */
  held: string | null;
  /** Why the service cannot follow it. */
  watchError: string | null;
  unmatchedPatterns: string[];
}

/** Another program's transaction that has written or locked Nightloom's rows, and was then left open. */
export interface IdleLocker {
  pid: number;
  tables: string[];
  idleMs: number;
}

export interface BrokenTrigger {
  name: string;
  state: 'missing' | 'disabled';
  /** The statement that mends it. */
  repair: string;
}

/** What the latest runs of a job, or of one user's workflow, have been doing. */
export interface Activity {
  /** When one last finished an item. */
  progressAt: Date | null;
  /** When one was last deferred for the model's sake. */
  deferredAt: Date | null;
  /** Of the last one that ended. */
  code: string | null;
  failure: string | null;
}

/** Work that is owed: all of a job's, or one user's graph. */
export interface Work extends Activity {
  /** When it should have begun, which may lie ahead. Null when none is ready, or nothing says since when. */
  dueAt: Date | null;
  /** The model that it needs, if any. */
  model: string | null;
}

export interface JobFacts extends Activity {
  name: string;
  lane: string;
  periodMs: number;
  punctual: boolean;
  setAside: number;
  /** Null until a process has registered it. */
  createdAt: Date | null;
  lastSuccessAt: Date | null;
  excusedAt: Date | null;
  /** When a run that is under way, or was deferred, last finished an item. */
  workedAt: Date | null;
  running: boolean;
  schedule: 'active' | 'paused' | 'gone' | undefined;
  work: Work[] | undefined;
  /** Since when its oldest unsent wake-up has been owed. */
  oldestWakeupAt: Date | null;
  /** The ids of its workflows that keep failing their task. */
  stuck: string[] | undefined;
}
