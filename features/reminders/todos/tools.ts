import { z } from 'zod';
import { listOf, listQuery } from '../../route.ts';
import { defineTool } from '../../tool.ts';
import { changeTodo, createTodo, deleteTodo, listTodos } from './operations.ts';
import { newTodo, todo, todoChange, todoStatus } from './routes.ts';

const PAGE = 50;
const id = z.int().positive().describe("The todo's id, from add_todo or list_todos.");

const add = defineTool({
  name: 'add_todo',
  description:
    'Add something that the user has to do by a certain time. They are reminded once, 15 minutes ahead. Pass the time ' +
    'in their own words, and tell them `due_local`, which is how it was understood. To say something at an exact ' +
    'time, or repeatedly, use schedule_message.',
  effect: 'adds',
  input: newTodo,
  output: todo,
  run: (input, { services, user }) => createTodo(services, user, input),
});

const list = defineTool({
  name: 'list_todos',
  description: "List the user's todos with their ids and due times, soonest first.",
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
  input: todoChange.extend({ id }),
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
