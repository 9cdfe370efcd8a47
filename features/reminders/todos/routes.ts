import { z } from 'zod';
import { listOf, listQuery, noContent, type Routes, rowId, USER, userParams } from '../../route.ts';
import { changeTodo, createTodo, deleteTodo, getTodo, LONGEST_TODO, listTodos } from './operations.ts';

const tags = ['todos'];
const params = userParams.extend({ id: rowId });

export const moment = z
  .string()
  .describe('ISO 8601, or English or Chinese with a time of day in the user\'s zone: "tomorrow 9am", "in 20 minutes".');

export const due = z
  .string()
  .describe(
    'A time or a day in the user\'s zone, as ISO 8601, English or Chinese: "tomorrow 9am", "friday". Or "none".',
  );

export const newTodo = z.strictObject({
  content: z.string().describe(`What is to be done, in up to ${LONGEST_TODO} characters.`),
  due_at: due.nullish(),
});

export const todoChange = newTodo.partial().extend({
  done: z.boolean().optional().describe('True finishes it and cancels its reminder. False opens it again.'),
});

export const todoStatus = z.enum(['open', 'done', 'all']);

export const todo = z.object({
  id: z.int(),
  content: z.string(),
  due_at: z.date().nullable().describe('The time as it was understood, or the last minute of `due_day`.'),
  due_day: z.string().nullable().describe('Set when it has a day and no time.'),
  due_local: z.string().nullable().describe("The same for a person, in the user's zone."),
  timezone: z.string(),
  remind_at: z.date().nullable().describe('Null when no reminder is to come.'),
  reminded_at: z.date().nullable(),
  done_at: z.date().nullable(),
  created_at: z.date(),
  note: z.string().nullable().describe('The key of the note in which it is a task.'),
  line: z.int().nullable().describe('Its line there, from 1.'),
});

export const todoRoutes: Routes = (app, services) => {
  app.post(
    `${USER}/todos`,
    { schema: { tags, summary: 'Add a todo', params: userParams, body: newTodo, response: { 201: todo } } },
    async ({ params, body }, reply) => reply.code(201).send(await createTodo(services, params.user, body)),
  );

  app.get(
    `${USER}/todos`,
    {
      schema: {
        tags,
        summary: 'List todos, soonest first',
        params: userParams,
        querystring: listQuery.extend({ status: todoStatus.default('all') }),
        response: { 200: listOf(todo) },
      },
    },
    ({ params, query }) => listTodos(services, params.user, query),
  );

  app.get(
    `${USER}/todos/:id`,
    { schema: { tags, summary: 'Read a todo', params, response: { 200: todo } } },
    ({ params }) => getTodo(services, params.user, params.id),
  );

  app.patch(
    `${USER}/todos/:id`,
    { schema: { tags, summary: 'Move, reword or finish a todo', params, body: todoChange, response: { 200: todo } } },
    ({ params, body }) => changeTodo(services, params.user, params.id, body),
  );

  app.delete(
    `${USER}/todos/:id`,
    { schema: { tags, summary: 'Delete a todo', params, response: { 204: noContent } } },
    async ({ params }, reply) => {
      await deleteTodo(services, params.user, params.id);
      return reply.code(204).send();
    },
  );
};
