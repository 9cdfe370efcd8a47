import { z } from 'zod';
import type { Services } from '../../../activities/services.ts';
import type { Queryable } from '../../../platform/db/database.ts';
import { type Reader, readerOf } from '../../../platform/db/readers.ts';
import { lockUser, requireUser } from '../../../platform/db/users.ts';
import { oweWakeup } from '../../../platform/db/wakeups.ts';
import { idPlace, type ListQuery, readList } from '../../../platform/pagination.ts';
import { Problem } from '../../../platform/problem.ts';
import { checkText } from '../../../platform/text/given-text.ts';
import { localTime, REMINDER_JOB } from '../timed-text.ts';
import { readMoment } from '../when/moment.ts';
import * as store from './store.ts';

export const LONGEST_TODO = 4000;
export const MOST_OPEN_TODOS = 10_000;

const place = z.tuple([z.iso.datetime().pipe(z.coerce.date()), idPlace]);

const noSuchTodo = (user: string, id: number) => new Problem('not_found', `${JSON.stringify(user)} has no todo ${id}.`);

const shown = (todo: store.Todo, reader: Reader) => ({
  ...todo,
  due_local: localTime(todo.due_at, reader),
  timezone: reader.zone,
});

export type ShownTodo = ReturnType<typeof shown>;

async function requireRoom(tx: Queryable, user: string): Promise<void> {
  if ((await store.countOpenTodos(tx, user)) <= MOST_OPEN_TODOS) return;
  throw new Problem('conflict', `A user has at most ${MOST_OPEN_TODOS} open todos. Finish or delete some first.`);
}

/** Adds a todo and owes its reminder, if the caller's transaction commits. Makes the user if there is none. */
export async function addTodo(tx: Queryable, { user, text, dueAt }: { user: string; text: string; dueAt: Date }) {
  checkText("A todo's content", text, LONGEST_TODO);
  await lockUser(tx, user);
  const todo = await store.addTodo(tx, user, text, dueAt);
  await requireRoom(tx, user);
  await oweWakeup(tx, REMINDER_JOB, 'retry');
  return todo;
}

/** Adds a todo whose time is given in words, and says how they were read. */
export async function createTodo(
  { db, settings, nudge }: Services,
  user: string,
  given: { content: string; due_at: string },
) {
  const reader = await readerOf(db, user, settings.timezone);
  const dueAt = readMoment(given.due_at, new Date(), reader.zone);
  const todo = await db.transaction((tx) => addTodo(tx, { user, text: given.content, dueAt }));
  nudge();
  return shown(todo, reader);
}

/** What is left out stays as it is. */
export async function changeTodo(
  { db, settings, nudge }: Services,
  user: string,
  id: number,
  { content, due_at, done }: { content?: string | undefined; due_at?: string | undefined; done?: boolean | undefined },
) {
  if (content !== undefined) checkText("A todo's content", content, LONGEST_TODO);
  await requireUser({ db }, user);
  const reader = await readerOf(db, user, settings.timezone);
  const dueAt = due_at === undefined ? undefined : readMoment(due_at, new Date(), reader.zone);
  const todo = await db.transaction(async (tx) => {
    const changed = await store.changeTodo(tx, user, id, { content, dueAt, done });
    if (!changed) throw noSuchTodo(user, id);
    if (done === false) await requireRoom(tx, user);
    await oweWakeup(tx, REMINDER_JOB, 'retry');
    return changed;
  });
  nudge();
  return shown(todo, reader);
}

export async function getTodo({ db, settings }: Services, user: string, id: number) {
  await requireUser({ db }, user);
  const todo = await store.findTodo(db, user, id);
  if (!todo) throw noSuchTodo(user, id);
  return shown(todo, await readerOf(db, user, settings.timezone));
}

export async function listTodos(
  { db, settings }: Services,
  user: string,
  query: ListQuery & { status: store.TodoStatus },
) {
  await requireUser({ db }, user);
  const reader = await readerOf(db, user, settings.timezone);
  const read = (after: [Date, number] | undefined, limit: number) =>
    store.listTodos(db, user, query.status, after, limit);
  const { items, next } = await readList(query, place, read, (todo): [Date, number] => [todo.due_at, todo.id]);
  return { items: items.map((todo) => shown(todo, reader)), next };
}

/** A timer that was set for it finds nothing to do. */
export async function deleteTodo({ db }: Services, user: string, id: number): Promise<void> {
  await requireUser({ db }, user);
  if (!(await store.deleteTodo(db, user, id))) throw noSuchTodo(user, id);
}
