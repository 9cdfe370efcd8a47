import { z } from 'zod';
import { defineJob } from '../../activities/job.ts';
import { listRuns } from '../../activities/store/runs.ts';
import { sql } from '../../platform/db/database.ts';
import { until } from './servers.ts';

/** No test lasts until its tick. */
export const RARELY = { every: '3000d' };

export const NOTES_AS_ITEMS = sql`
  SELECT user_id, key AS item, id AS note_id, body_hash AS input_hash, written_at AS since, updated_at AS dated, fresh
  FROM nightloom.eligible_notes`;

export const echoPrompt = {
  name: 'echo',
  system: 'Answer with JSON.',
  render: (text: string) => text,
  schema: z.object({}),
  maxAnswerTokens: 10,
  read: () => true,
  sample: 'sample',
};

/** A job with one step, `work`, that runs once in every run. */
export function plainJob(name, run: any = async () => {}, { step, ...declared }: any = {}) {
  const steps = [{ name: 'work', executor: 'sql', run, ...step }];
  return defineJob({ name, summary: 'A job for a test.', triggers: RARELY, steps, ...declared });
}

/** Its items are the notes, by key. */
export function noteJob(name, run?, { step, ...declared }: any = {}) {
  return plainJob(name, run, { ...declared, step: { readsParses: true, due: () => NOTES_AS_ITEMS, ...step } });
}

/** Sends each note's key to the model. */
export function modelJob(name, { step, ...declared }: any = {}) {
  const asking = { executor: 'model', prompts: [echoPrompt], ...step };
  return noteJob(name, ({ id }, { ask }) => ask(echoPrompt, id), { ...declared, step: asking });
}

/** Holds whoever calls `pass` until it is opened. */
export function barrier() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  let arrived = 0;
  return {
    open,
    pass() {
      arrived++;
      return opened;
    },
    reached: (count = 1) => until('the barrier is reached', () => arrived >= count),
  };
}

export const numberedNotes = (count, prefix = 'n') =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${prefix}${index}`, `Note ${index}.`]));

/** Oldest first. */
export const runsOf = async ({ db }, job) => (await listRuns(db, job, null, 1000)).reverse();

export const endedRun = (app, job, matches: any = () => true) =>
  until(`${job} has had the run`, async () => (await runsOf(app, job)).find((run) => run.outcome && matches(run)));

/** Waits until the lane has nothing queued and no retry set, and gives its last counts. */
export const laneEnded = ({ client }, lane) => client.workflow.getHandle(`job:${lane}`).result();
