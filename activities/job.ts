import { z } from 'zod';
import { embedModelOf } from '../models/embed-model-store.ts';
import type { Prompt } from '../models/prompt.ts';
import type { Queryable, Sql } from '../platform/db/database.ts';
import { Problem } from '../platform/problem.ts';
import { modelOf, type Settings } from '../platform/settings.ts';
import type { TimeOfDay } from '../platform/time/time-of-day.ts';
import { parseDuration } from '../workflows/rules/duration.ts';
import type { Counts, Item, RunResult } from '../workflows/rules/run.ts';
import type { Executor } from '../workflows/rules/time-limits.ts';
import type { Services } from './services.ts';
import type { Run } from './store/runs.ts';

export interface Triggers {
  /** Runs when notes change. This brings its backstop with it: a run after start-up, and one every hour. */
  write?: boolean;
  /** Runs when `oweAppendWakeup` says that a table of its own has grown. This brings the same backstop. */
  append?: boolean;
  /** Runs when a user's time zone changes. */
  zone?: boolean;
  /** Runs after start-up. A number multiplies the start-up delay. */
  startup?: boolean | number;
  /** A duration such as `5m`, `sweep` for the interval of the backstops, or milliseconds from the settings. */
  every?: string | ((settings: Settings) => number);
  /** Daily in the server's zone, or weekly with a `weekday` from 1 for Monday to 7. */
  at?: (settings: Settings) => TimeOfDay & { weekday?: number };
}

/** What a step may know when it says what is due. */
export interface Scope {
  db: Queryable;
  settings: Settings;
  /** Set when the run is for one user. The result is narrowed to that user anyway. */
  user: string | null;
  /** The date of `--since`, as `2026-03-02`. */
  since: string | null;
  /** A person asked for this run, so it should not wait for quiet or for a polling interval. */
  explicit: boolean;
  /** The run, unless somebody is only looking at the backlog. */
  run: Run | null;
  model: string;
  /** Changes with the model and with the step's prompts. */
  recipe: string;
  /** For a step that is `byNote`: a condition on a note's id, which leaves out notes that cannot be owed anything. */
  mayBeOwed(noteId: Sql): Sql;
}

export interface StepContext extends Scope {
  run: Run;
  services: Services;
  /** Aborts when the run is cancelled or taken over, and at the executor's time limit. */
  signal: AbortSignal;
  /** For a step whose executor is `model`: the item has failed before at this input. */
  retry: boolean;
  /** One call through the gate, for a step whose executor is `model`. Let what it throws pass. */
  ask<Input, Answer, Result>(prompt: Prompt<Input, Answer, Result>, input: Input): Promise<Result>;
  /** Likewise, for a job that `embeds`: a vector for each text. */
  embed(texts: string[]): Promise<number[][]>;
  /**
   * Writes the item's results and marks it done, in one transaction, unless it is no longer due at this input.
   * `write` may be called again after a conflict, and must use only `tx`.
   */
  commit(write: (tx: Queryable) => Promise<Counts | undefined> | Promise<void>): Promise<boolean>;
}

export interface Step {
  name: string;
  executor: Executor;
  /** It reads links, tags, chunks or `eligible_notes`, so changed notes are parsed first. True for a write's job. */
  readsParses?: boolean;
  /** The prompts that it asks. When one changes, what was set aside is tried again. */
  prompts?: AnyPrompt[];
  /** It cleans up after the job, so it runs for users who have switched the job off too. */
  ignoresSwitch?: boolean;
  /** Its calls go ahead of fresh writes and of the backlog. */
  urgent?: boolean;
  /** A query for all users' candidates, each a `DueRow`. Without it, the step runs once in every run. */
  due?(scope: Scope): Sql | Promise<Sql>;
  /**
   * In a job that `followsNotes`: an item comes due only by a change of a note that it covers. Then `due` may be asked
   * about the changed notes alone, if it puts `mayBeOwed` to each note.
   */
  byNote?: boolean;
  /** Its results are keyed by their input and stay true whatever happens to the note, so `commit` does not recheck. */
  keyedByInput?: boolean;
  /** For a `command` or `network` step: the time that this item may take. It is asked first, and must not throw. */
  limitMs?(item: Item, scope: Scope): number | Promise<number>;
  /** For an item with an interval of its own: however often it has failed, it waits no longer than this. */
  retryWithinMs?(item: Item, scope: Scope): number | Promise<number>;
  run(item: Item, context: StepContext): Promise<unknown>;
  /** Does what `run` does, for a page of items in one transaction. If it throws, `run` gets each. See `inPages`. */
  writePage?(tx: Queryable, items: Item[], scope: Scope): Promise<Counts>;
  /** For `--dry-run`: a line for each thing that `run` would remove or hide. */
  preview?(item: Item, scope: Scope): Promise<string[]>;
}

// biome-ignore lint/suspicious/noExplicitAny: a list of prompts has no common input or answer.
export type AnyPrompt = Prompt<any, any, unknown>;

export type Activities = Record<string, (input: never) => Promise<unknown>>;

/** Where the key is a user, a long-lived workflow does the job's work, and its own steps are only the backstop. */
export interface PerUser {
  /** The steps that those workflows run. */
  steps: Step[];
  /** Work that takes turns on a queue of its own, with one slot. */
  ownQueue?(services: Services, job: Job): { name: string; activities: Activities } | undefined;
  /** The model that the user has chosen, if any. */
  modelOf(db: Queryable, user: string): Promise<string | undefined>;
  /** A query for the users whose work waits for the model. */
  waitingForModel: Sql;
  /** The result of the work that a requested run set off, once it has all ended. */
  follow(db: Queryable, run: Run): Promise<(RunResult & { reason: string | null }) | undefined>;
}

/** A job that has a workflow for each key, such as one period of a subscription. `dispatcher.wakeKeyed` starts one. */
export interface KeyedWorkflow {
  /** Its type, as workflows/index.ts exports it. */
  workflow: string;
  /** A query for the keys whose workflow has work to do, as `item` with `since`. The watchdog looks at the oldest. */
  due?: Sql;
  /** They run on the job's queue, beside its steps. */
  activities(services: Services, job: Job): Activities;
  perUser?: PerUser;
}

export interface JobDeclaration {
  name: string;
  /** One sentence for the job reference and the API. */
  summary: string;
  triggers: Triggers;
  /** Jobs that share a lane run one at a time, in catalogue order. The default is a lane of its own. */
  lane?: string;
  /** The lane's workflow. */
  shape?: 'sweep' | 'review' | 'backfill';
  /** A backfill's key in `system_configs`. It is left once nothing is owed, and while it is there nothing is due. */
  marker?(settings: Settings, db: Queryable): string | Promise<string>;
  /** A path in a user's settings that turns it off, beside `jobs.<name>.enabled`. */
  switch?: string[];
  /** It finishes the work of the job of this name, or of `all`, and is served wherever that one is. */
  supports?: string;
  /** People count on hearing from it on time, so a pause of it is a problem of health. */
  punctual?: boolean;
  /** Its model is the one that embeds notes. */
  embeds?: boolean;
  /**
   * A user who is owed nothing stays so until their notes change, so a large database need not read those again. A
   * function names whatever else the work depends on.
   */
  followsNotes?: true | ((scope: Pick<Scope, 'db' | 'settings'>) => Promise<string>);
  steps: Step[];
  keyed?: KeyedWorkflow;
  /** Hears of a tick before its run. One from a Schedule's backfill carries a time in the past. It may hear twice. */
  onTick?(services: Services, scheduledAt: Date): Promise<void>;
}

export interface Job extends JobDeclaration {
  lane: string;
  shape: NonNullable<JobDeclaration['shape']>;
  switches: string[][];
}

/** Activities that every job has beside its steps. */
const RESERVED_STEPS = ['begin', 'plan', 'finish'];
const name = z
  .string()
  .regex(/^[a-z][a-z\d]*(-[a-z\d]+)*$/, 'Expected lower-case words joined by hyphens')
  .max(48);
const callable = z.custom((value) => typeof value === 'function', 'Expected a function');
const interval = z
  .string()
  .refine((text) => text === 'sweep' || (parseDuration(text) ?? 0) >= 1000, 'Expected a duration of 1s or more');

const declaration = z.looseObject({
  name,
  summary: z.string().min(1),
  lane: name.optional(),
  shape: z.enum(['sweep', 'review', 'backfill']).optional(),
  marker: callable.optional(),
  triggers: z
    .strictObject({
      write: z.boolean().optional(),
      append: z.boolean().optional(),
      zone: z.boolean().optional(),
      startup: z.union([z.boolean(), z.number().positive()]).optional(),
      every: z.union([interval, callable]).optional(),
      at: callable.optional(),
    })
    .refine((t) => t.write || t.append || t.every || t.at, 'Expected `write`, `append`, `every` or `at`')
    .refine((t) => !(t.write && t.append), 'A job listens to `write` or to `append`, and not to both')
    .refine(
      (t) => !(t.write || t.append) || t.startup !== false,
      'A job that listens to writes cannot go without its start-up run',
    ),
  steps: z
    .array(
      z.looseObject({
        name: name.refine((step) => !RESERVED_STEPS.includes(step), `Reserved: ${RESERVED_STEPS.join(', ')}`),
        executor: z.enum(['sql', 'network', 'encoder', 'model', 'command']),
        due: callable.optional(),
        run: callable,
      }),
    )
    .min(1)
    .refine((steps) => new Set(steps.map((step) => step.name)).size === steps.length, 'Two steps share a name'),
});

const checked = declaration.refine(
  (job) => (job.shape === 'backfill') === (job.marker !== undefined),
  'A backfill has a `marker`, and no other shape has one',
);

/** Checks a declaration and completes it. */
export function defineJob(job: JobDeclaration): Job {
  const { error } = checked.safeParse(job);
  if (error) throw new Problem('usage', `The job ${job?.name} is not declared rightly:\n${z.prettifyError(error)}`);
  return {
    ...job,
    lane: job.lane ?? job.name,
    shape: job.shape ?? 'sweep',
    switches: [['jobs', job.name, 'enabled'], ...(job.switch ? [job.switch] : [])],
  };
}

export function allSteps(job: Job): Step[] {
  return [...job.steps, ...(job.keyed?.perUser?.steps ?? [])];
}

export async function modelFor(job: Job, scope: Pick<Scope, 'db' | 'settings'>): Promise<string> {
  return job.embeds ? embedModelOf(scope) : modelOf(scope.settings, job.name);
}

export function usesModel(job: Job): boolean {
  return allSteps(job).some((step) => step.executor === 'model');
}

export function unknownJob(jobs: readonly Job[], name: string): string {
  return `There is no job named ${JSON.stringify(name)}. The jobs are ${jobs.map((job) => job.name).join(', ')}.`;
}

export function findJob(jobs: readonly Job[], name: string): Job {
  const job = jobs.find((each) => each.name === name);
  if (!job) throw new Problem('not_found', unknownJob(jobs, name));
  return job;
}

/** Whether this process's `NIGHTLOOM_JOBS` takes the job in. */
export function isServed({ name, supports }: Job, { jobs }: Settings): boolean {
  return supports === 'all' || (jobs?.some((chosen) => chosen === name || chosen === supports) ?? true);
}

export function refusesReasoning(job: Job): boolean {
  return allSteps(job).some(({ prompts }) => prompts?.some((prompt) => prompt.refusesReasoning));
}

/** For a `sql` step whose items come due by the thousand. `write` counts what it did as `processed`. */
export function inPages(write: NonNullable<Step['writePage']>): Pick<Step, 'run' | 'writePage'> {
  return {
    writePage: write,
    async run(item, context) {
      await context.commit((tx) => write(tx, [item], context));
      context.services.nudge();
    },
  };
}
