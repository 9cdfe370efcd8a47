import { defineQuery, defineSignal } from '@temporalio/workflow';
import type { RunRequest } from './rules/lane.ts';
import type { Halt, Item, RunResult, Trigger } from './rules/run.ts';
import type { Executor } from './rules/time-limits.ts';

export const WORKFLOW_QUEUE = 'nightloom';
export const MODEL_QUEUE = 'nightloom-model';
/** Each job has a queue of its own, so that it can use up nobody's slots but its own. */
export const jobQueue = (job: string) => `nightloom-job-${job}`;
export const CLAIM_WORKFLOW_ID = 'nightloom-claim';
export const scheduleId = (job: string) => `nightloom-${job}`;
export const laneWorkflowId = (lane: string) => `job:${lane}`;
export const userWorkflowId = (job: string, user: string) => `${job}:${user}`;
export const keyedWorkflowId = (job: string, key: string) => `${job}:${key}`;
export const activityName = (job: string, activity: string) => `${job}.${activity}`;

export const wake = defineSignal<[RunRequest]>('wake');
export const runEnded = defineSignal<[RunResult | null]>('runEnded');
export const contentChanged = defineSignal('contentChanged');
export const buildNow = defineSignal('buildNow');
/** Look at the settings and the tables again, and cut short any backoff. It is no write, so it restarts no wait. */
export const recheck = defineSignal('recheck');
export const status = defineQuery<EvolveStatus>('status');

export interface EvolveStatus {
  state: 'idle' | 'waiting' | 'building';
  builds: number;
  last_success_at: string | null;
  next_build_at: string | null;
  last_error: string | null;
}

/** An item with its place in the model's queue. */
export interface QueuedItem extends Item {
  priority: number;
  fairnessKey: string;
  /** Its own time limit. */
  limitMs?: number;
}

export interface Page<Work extends QueuedItem = QueuedItem> {
  items: Work[];
  /** Ask again even though there are no items: notes are still being parsed. */
  more: boolean;
  halt: Halt | null;
  /** How many calls to keep started from now on, since the model's workers come and go. */
  width?: number;
  /** Comes with a step's last page. */
  ahead?: Ahead;
}

/** What an activity saw of the steps to come. */
export interface Ahead {
  idle: string[];
  first: { step: string; page: Page } | null;
}

export interface GateLimits {
  /** How many calls to keep started. */
  width: number;
  queueTimeoutMs: number;
}

export interface StepPlan {
  name: string;
  executor: Executor;
  /** How many of a `network` or `command` step's items run side by side. */
  width?: number;
}

export interface Sweep {
  runId: number;
  steps: StepPlan[];
  ahead?: Ahead;
  gate: GateLimits;
}

export interface Ending {
  /** Null when no run took place. */
  result: RunResult | null;
  /** Null when nothing is left owed. */
  retryInMs: number | null;
}

export interface RunStart {
  key: string;
  request: RunRequest;
  /** Every wake-up for a write that was sent before this time should have come. Null when one did come. */
  unwokenAt: number | null;
  setbacks: number;
}

export interface RunEnd {
  runId: number;
  halt: Halt | null;
  /** Runs in a row, before this one, that got nothing done and left work owed. */
  setbacks: number;
}

/** A job's steps are activities too, under their own names: see `StepActivity`. */
export interface SweepActivities {
  handOver(tick: { workflowId: string; scheduledAt?: number }): Promise<{ waitMs: number } | null>;
  begin(start: RunStart): Promise<Sweep | Ending>;
  plan(ask: { runId: number; step: string; busy: string[]; afterUser: string | null }): Promise<Page>;
  finish(end: RunEnd): Promise<Ending>;
}

export type StepActivity = (work: { runId: number; items: Item[]; limitMs?: number }) => Promise<Halt | null>;

/** The argument of a job's keyed workflow. */
export interface Keyed {
  job: string;
  key: string;
}

export interface ScheduleState {
  paused: boolean;
  note: string | null;
  nextRunAt: Date | null;
}

export type Wake = { trigger: Trigger; replyTo?: string } & Pick<RunRequest, 'key' | 'user' | 'since'>;

/** How everything outside the sandbox reaches workflows and Schedules. Each call gives up after a few seconds. */
export interface Dispatcher {
  /** What Temporal calls this workflow. On an embedded server a user's id is replaced by a pseudonym. */
  temporalId(workflowId: string): string;
  /** Temporal allows a fairness key 64 bytes, and a user's id may have more. */
  fairnessKey(user: string | null): string;
  wake(job: string, wake: Wake): Promise<void>;
  signalUser(job: string, user: string, signal: { name: string }): Promise<void>;
  /** Sends `recheck` to the job's workflow for this key, and starts it unless it is running. */
  wakeKeyed(job: string, key: string): Promise<void>;
  /** Undefined when the user's workflow is not running. */
  userStatus(job: string, user: string): Promise<EvolveStatus | undefined>;
  schedule(job: string): Promise<ScheduleState | undefined>;
  setPaused(job: string, paused: boolean): Promise<void>;
  /** Whether Temporal is there at all, however busy. It never throws. */
  ping(): Promise<boolean>;
  isPolled(queue: string): Promise<boolean>;
  /** Those of these workflows that keep failing their task. */
  stuckWorkflows(ids: string[]): Promise<string[]>;
}
