import type { Ending, GateLimits, Page, QueuedItem, RunEnd } from '../contract.ts';
import type { BuildPolicy } from '../rules/debounce.ts';
import type { Halt, Trigger } from '../rules/run.ts';

export const GRAPHIFY_QUEUE = 'nightloom-graphify';

export interface GraphPolicy extends BuildPolicy {
  builds: number;
  /** The time of the last write, if the graph is behind. */
  behindSince: number | null;
}

export interface Build {
  runId: number;
  gate: GateLimits;
  publishEveryMs: number;
}

export interface GraphWork extends QueuedItem {
  /** It stands for a run of graphify over this many documents. */
  documents?: number;
}

export type GraphifyActivity = (work: { runId: number; documents: number }) => Promise<Halt | null>;

/** Beside these, `extract` is a `StepActivity` on the model's queue. */
export interface GraphActivities {
  /** Null when the user is gone. */
  policy(ask: { user: string }): Promise<GraphPolicy | null>;
  beginBuild(start: { key: string; user: string; trigger: Trigger; setbacks: number }): Promise<Build | Ending>;
  publish(ask: { runId: number }): Promise<{ more: boolean }>;
  nextChunks(ask: { runId: number; busy: string[] }): Promise<Page<GraphWork>>;
  finishBuild(end: RunEnd): Promise<Ending>;
}
