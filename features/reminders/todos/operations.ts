import { z } from 'zod';
import type { Services } from '../../../activities/services.ts';
import type { Queryable } from '../../../platform/db/database.ts';
import { type Reader, readerOf } from '../../../platform/db/readers.ts';
import { lockUser, requireUser } from '../../../platform/db/users.ts';
import { oweWakeup } from '../../../platform/db/wakeups.ts';
import { idPlace, type ListQuery, readList } from '../../../platform/pagination.ts';
import { Problem } from '../../../platform/problem.ts';
import { checkText } from '../../../platform/text/given-text.ts';
import { dayOfDue, localDue, REMINDER_JOB } from '../timed-text.ts';
import { readDayOrMoment } from '../when/moment.ts';
import { dueAsStated, dueAtInstant, NO_DATE } from './due.ts';
import * as store from './store.ts';

export const LONGEST_TODO = 4000;
export const MOST_OPEN_TODOS = 10_000;

const place = z.tuple([z.iso.datetime().pipe(z.coerce.date()).nullable(), idPlace]);

const noSuchTodo = (user: string, id: number) => new Problem('not_found', `${JSON.stringify(user)} has no todo ${id}.`);

const shown = ({ due_stated, ...todo }: store.Todo, reader: Reader) => ({
  ...todo,
  due_day: dayOfDue({ due_stated }),
  due_local: todo.due_at && localDue({ due_at: todo.due_at, due_stated }, reader),
  timezone: reader.zone,
});

export type ShownTodo = ReturnType<typeof shown>;

async function requireRoom(tx: Queryable, user: string): Promise<void> {
  if ((await store.countOpenTodos(tx, user)) <= MOST_OPEN_TODOS) return;
  throw new Problem('conflict', `A user has at most ${MOST_OPEN_TODOS} open todos. Finish or delete some first.`);
}

async function holdTodo(tx: Queryable, user: string, id: number): Promise<store.Todo> {
  const todo = await store.holdTodo(tx, user, id);
  if (!todo) throw noSuchTodo(user, id);
  return todo;
}

function readDue(words: string | null, { zone, givenZone }: Reader & { givenZone: string }): store.ZonedDue {
  if (words === null || words.trim().toLowerCase() === 'none') return NO_DATE;
  const read = readDayOrMoment(words, new Date(), zone);
  return read instanceof Date ? dueAtInstant(read) : { ...dueAsStated(read, zone), zone: givenZone };
}

async function insertTodo(tx: Queryable, user: string, text: string, due: store.ZonedDue) {
  checkText("A todo's content", text, LONGEST_TODO);
  await lockUser(tx, user);
  const todo = await store.addTodo(tx, user, text, due);
  await requireRoom(tx, user);
  await oweWakeup(tx, REMINDER_JOB, 'retry');
  return todo;
}

/** Adds a todo and owes its reminder, if the caller's transaction commits. Makes the user if there is none. */
export function addTodo(tx: Queryable, { user, text, dueAt }: { user: string; text: string; dueAt?: Date }) {
  return insertTodo(tx, user, text, dueAt ? dueAtInstant(dueAt) : NO_DATE);
}

/** Adds a todo whose time or day is given in words, and says how they were read. */
export async function createTodo(
  { db, settings, nudge }: Services,
  user: string,
  given: { content: string; due_at?: string | null | undefined },
) {
  const reader = await readerOf(db, user, settings.timezone);
  const due = readDue(given.due_at ?? null, reader);
  const todo = await db.transaction((tx) => insertTodo(tx, user, given.content, due));
  nudge();
  return shown(todo, reader);
}

export interface TodoChange {
  content?: string | undefined;
  due_at?: string | null | undefined;
  done?: boolean | undefined;
}

/** What is left out stays as it is. */
export async function changeTodo({ db, settings, nudge }: Services, user: string, id: number, change: TodoChange) {
  const { content, due_at, done } = change;
  if (content !== undefined) checkText("A todo's content", content, LONGEST_TODO);
  await requireUser({ db }, user);
  const reader = await readerOf(db, user, settings.timezone);
  const due = due_at === undefined ? undefined : readDue(due_at, reader);
  const todo = await db.transaction(async (tx) => {
    const { note, line } = await holdTodo(tx, user, id);
    if (note !== null && (due || content !== undefined))
      throw new Problem(
        'conflict',
        `Todo ${id} is line ${line} of ${JSON.stringify(note)}. Change its text or date there.`,
      );
    if (due) await store.moveTodo(tx, id, due);
    await store.changeTodo(tx, id, content, done);
    if (done === false) await requireRoom(tx, user);
    await oweWakeup(tx, REMINDER_JOB, 'retry');
    return holdTodo(tx, user, id);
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
  const read = (after: store.Place | undefined, limit: number) => store.listTodos(db, user, query.status, after, limit);
  const { items, next } = await readList(query, place, read, (todo): store.Place => [todo.due_at, todo.id]);
  return { items: items.map((todo) => shown(todo, reader)), next };
}

/** A timer that was set for it finds nothing to do. */
export async function deleteTodo({ db }: Services, user: string, id: number): Promise<void> {
  await requireUser({ db }, user);
  await db.transaction(async (tx) => store.deleteTodo(tx, await holdTodo(tx, user, id)));
}
