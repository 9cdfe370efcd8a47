import { executorsFor, requireExecutor } from '../../../activities/executors.ts';
import type { Services } from '../../../activities/services.ts';
import { type Reader, readerOf } from '../../../platform/db/readers.ts';
import { lockUser, requireUser } from '../../../platform/db/users.ts';
import { oweWakeup } from '../../../platform/db/wakeups.ts';
import { idPlace, type ListQuery, readList } from '../../../platform/pagination.ts';
import { Problem } from '../../../platform/problem.ts';
import { checkText } from '../../../platform/text/given-text.ts';
import { MINUTE } from '../../../workflows/rules/duration.ts';
import { localTime, MESSAGE_JOB, TASK_JOB } from '../timed-text.ts';
import { readMoment } from '../when/moment.ts';
import { firingsFrom, nextFiring, readCron } from './cron.ts';
import * as store from './store.ts';
import { latestTasks, type TaskRecord } from './tasks-store.ts';

export const LONGEST_MESSAGE = 20_000;
export const MOST_COMING_MESSAGES = 200;
const TIMES_SHOWN = 3;
/** A client's clock may be a little behind. */
const PAST_GRACE_MS = MINUTE;

export interface MessageInput {
  text: string;
  at?: string | null | undefined;
  cron?: string | null | undefined;
  executor?: string | null | undefined;
}

const noSuchMessage = (user: string, id: number) =>
  new Problem('not_found', `${JSON.stringify(user)} has no scheduled message ${id}.`);

function shown({ user: _, paused, ...message }: store.ScheduledMessage, reader: Reader, task: TaskRecord | undefined) {
  const { cron, next_at } = message;
  const first = paused ? null : next_at;
  const times = !first ? [] : cron ? firingsFrom(cron, first, new Date(), reader.zone, TIMES_SHOWN) : [first];
  return {
    ...message,
    status: next_at === null ? ('done' as const) : paused ? ('paused' as const) : ('active' as const),
    // A paused message that is sent once keeps its time.
    next_at: cron ? first : next_at,
    next_times: times,
    next_local: times.map((time) => localTime(time, reader)),
    timezone: reader.zone,
    task: task ?? null,
  };
}

export type ShownMessage = ReturnType<typeof shown>;

function timeOnce(at: string, reader: Reader): Date {
  const now = new Date();
  const time = readMoment(at, now, reader.zone);
  if (time.getTime() >= now.getTime() - PAST_GRACE_MS) return time > now ? time : now;
  throw new Problem('invalid', `The time ${JSON.stringify(at)} is ${localTime(time, reader)}, which has passed.`);
}

/** Makes the user if there is none. */
export async function scheduleMessage({ db, settings, nudge }: Services, user: string, given: MessageInput) {
  const { text, at = null, executor = null } = given;
  checkText("A message's text", text, LONGEST_MESSAGE);
  if ((at === null) === ((given.cron ?? null) === null)) {
    throw new Problem('invalid', 'Give either `at`, to send it once, or `cron`, to repeat it.');
  }
  const cron = at === null ? readCron(given.cron ?? '') : null;
  if (executor !== null) requireExecutor(settings, { user, job: MESSAGE_JOB }, executor);

  const message = await db.transaction(async (tx) => {
    await lockUser(tx, user);
    if ((await store.countComingMessages(tx, user)) >= MOST_COMING_MESSAGES) {
      throw new Problem('conflict', `A user has at most ${MOST_COMING_MESSAGES} messages to come. Cancel some first.`);
    }
    const reader = await readerOf(tx, user, settings.timezone);
    const nextAt = cron === null ? timeOnce(at ?? '', reader) : nextFiring(cron, new Date(), reader.zone);
    const added = await store.addMessage(tx, { user, text, executor, cron }, { nextAt, zone: reader.givenZone });
    await oweWakeup(tx, MESSAGE_JOB, 'retry');
    return shown(added, reader, undefined);
  });
  nudge();
  return message;
}

export async function getMessage({ db, settings }: Services, user: string, id: number) {
  await requireUser({ db }, user);
  const message = await store.findScheduled(db, user, id);
  if (!message) throw noSuchMessage(user, id);
  return shown(message, await readerOf(db, user, settings.timezone), (await latestTasks(db, [id])).get(id));
}

export async function listMessages({ db, settings }: Services, user: string, query: ListQuery) {
  await requireUser({ db }, user);
  const read = (before: number | undefined, limit: number) => store.listScheduled(db, user, before, limit);
  const { items, next } = await readList(query, idPlace, read, ({ id }) => id);
  const ids = items.map(({ id }) => id);
  const [reader, tasks] = [await readerOf(db, user, settings.timezone), await latestTasks(db, ids)];
  return { items: items.map((message) => shown(message, reader, tasks.get(message.id))), next };
}

/** Either may be repeated. A recurring message does not make up for the times of its pause. */
export async function pauseMessage(services: Services, user: string, id: number, paused: boolean) {
  const { db, settings, nudge } = services;
  await db.transaction(async (tx) => {
    const message = await store.setPaused(tx, user, id, paused);
    if (!message || paused) return;
    if (message.cron !== null) {
      const { zone, givenZone } = await readerOf(tx, user, settings.timezone);
      const from = new Date(Math.max(Date.now(), Number(message.fired_at)));
      await store.setPlan(tx, id, { nextAt: nextFiring(message.cron, from, zone), zone: givenZone });
    }
    if (message.executor !== null) await oweWakeup(tx, TASK_JOB, 'retry');
    await oweWakeup(tx, MESSAGE_JOB, 'retry');
  });
  nudge();
  return getMessage(services, user, id);
}

/** Its task, if one is under way, is ended. */
export async function cancelMessage({ db }: Services, user: string, id: number): Promise<void> {
  await requireUser({ db }, user);
  if (!(await store.deleteScheduled(db, user, id))) throw noSuchMessage(user, id);
}

/** The commands themselves are the operator's business. */
export async function listExecutors({ db, settings }: Services, user: string) {
  await requireUser({ db }, user);
  const items = executorsFor(settings, { user, job: MESSAGE_JOB }).map((executor) => ({
    name: executor.name,
    description: executor.description,
    timeout_ms: executor.limitMs,
    safe_to_repeat: executor.safeToRepeat,
  }));
  return { items, next: null };
}
