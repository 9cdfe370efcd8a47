import { expect, test } from 'vitest';
import { addTodo, Hopeless, saveNote, sql } from '../../index.ts';
import { writeNotes } from '../support/nightloom.ts';
import { privateDatabase } from '../support/servers.ts';

test("a job saves and rewrites its own note, and never a person's", async () => {
  const { db } = await privateDatabase();
  const save = (key, body) => db.transaction((tx) => saveNote(tx, { user: 'mei', key, body }));
  await writeNotes(db, 'mei', { mine: 'Written by Mei.' });

  expect([await save('list', 'One'), await save('list', 'One'), await save('list', 'Two')]).toEqual([
    'created',
    'unchanged',
    'updated',
  ]);
  expect(await save('mine', 'Written by a job.')).toBe('taken');
  await writeNotes(db, 'mei', { list: 'Two, and a remark.' });
  expect(await save('list', 'Three')).toBe('edited');
  await expect(save('', 'No key')).rejects.toThrow(Hopeless);
  expect(await db.rows(sql`SELECT body FROM nightloom.notes ORDER BY key`)).toEqual([
    { body: 'Two, and a remark.' },
    { body: 'Written by Mei.' },
  ]);
});

test("a job's todo is owed its reminder", async () => {
  const { db } = await privateDatabase();
  const dueAt = new Date('2099-03-02T15:00Z');
  const todo = await db.transaction((tx) => addTodo(tx, { user: 'mei', text: 'Order kettles', dueAt }));
  expect(todo).toMatchObject({ content: 'Order kettles', remind_at: new Date('2099-03-02T14:45Z') });
  expect(await db.rows(sql`SELECT job FROM nightloom.wakeups`)).toEqual([{ job: 'todo-reminder' }]);
});
