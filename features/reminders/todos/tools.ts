import { z } from 'zod';
import { listOf, listQuery } from '../../route.ts';
import { defineTool } from '../../tool.ts';
import { changeTodo, createTodo, deleteTodo, listTodos } from './operations.ts';
import { due, newTodo, todo, todoChange, todoStatus } from './routes.ts';

const PAGE = 50;
const id = z.int().positive().describe("The todo's id.");
/** An argument has one JSON type, so null is said as "none". */
const due_at = due.optional();

const add = defineTool({
  name: 'add_todo',
  description:
    'Add a todo, of which the user is reminded 15 minutes ahead, or at 09:00 on its day. Tell them `due_local`, the time as understood.',
  effect: 'adds',
  input: newTodo.extend({ due_at }),
  output: todo,
  run: (input, { services, user }) => createTodo(services, user, input),
});

const list = defineTool({
  name: 'list_todos',
  description: "List the user's todos and their notes' dated tasks, soonest first.",
  effect: 'reads',
  input: z.strictObject({
    status: todoStatus.default('open').describe('Which to list.'),
    cursor: listQuery.shape.cursor,
  }),
  output: listOf(todo),
  run: (input, { services, user }) => listTodos(services, user, { ...input, limit: PAGE }),
});

const update = defineTool({
  name: 'update_todo',
  description: 'Finish, move or reword a todo. Its reminder follows. What you leave out stays as it is.',
  effect: 'changes',
  input: todoChange.extend({ id, due_at }),
  output: todo,
  run: ({ id, ...change }, { services, user }) => changeTodo(services, user, id, change),
});

const remove = defineTool({
  name: 'delete_todo',
  description: 'Delete a todo and its reminder for good. For one that has been done, use update_todo.',
  effect: 'changes',
  repeatable: true,
  input: z.strictObject({ id }),
  output: z.object({ deleted: z.int() }),
  async run({ id }, { services, user }) {
    await deleteTodo(services, user, id);
    return { deleted: id };
  },
});

export const todoTools = [add, list, update, remove];
