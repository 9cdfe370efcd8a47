import type { Command } from 'commander';
import { MAX_LIST_LIMIT } from '../../../platform/pagination.ts';
import { asId, asUser, columns, jsonOption, report } from '../../../platform/system/terminal.ts';
import type { CliCommand, WithServices } from '../../feature.ts';
import { warnUnlessRunning } from '../timed.ts';
import { changeTodo, createTodo, deleteTodo, listTodos, type ShownTodo } from './operations.ts';

interface Flags {
  user: string;
  json?: boolean;
}

const DUE = 'such as "tomorrow 9am", "明天下午三点", 2026-03-02T15:00, a day alone or "none"';

const ofUser = (command: Command) =>
  command.requiredOption('--user <id>', 'whose todos', asUser).addOption(jsonOption());

const withId = (command: Command) => ofUser(command).argument('<id>', "the todo's number", asId);

function sentenceOf({ id, done_at, due_local, timezone }: ShownTodo): string {
  if (done_at) return `Todo ${id} is done.`;
  return due_local ? `Todo ${id} is due ${due_local} (${timezone}).` : `Todo ${id} has no date.`;
}

const contentOf = ({ content, note, line }: ShownTodo) => (note ? `${content} (${note}:${line})` : content);

const stateOf = ({ done_at, reminded_at }: ShownTodo) => (done_at ? 'done' : reminded_at ? 'reminded' : 'open');

function change(withServices: WithServices, id: number, flags: Flags, given: Parameters<typeof changeTodo>[3]) {
  return withServices(async (services, connection) => {
    const todo = await changeTodo(services, flags.user, id, given);
    report(flags, todo, () => sentenceOf(todo));
    if (todo.remind_at) warnUnlessRunning(connection);
  });
}

export const todosCommand: CliCommand = (program, withServices) => {
  const todos = program.command('todos').description("keep a user's todos, each with a reminder");

  ofUser(todos.command('list', { isDefault: true }).description('show the open ones, soonest first'))
    .option('--all', 'also those that are done')
    .option('--cursor <cursor>', 'go on from an earlier page')
    .action((flags: Flags & { all?: boolean; cursor?: string }) =>
      withServices(async (services) => {
        const query = { status: flags.all ? 'all' : 'open', limit: MAX_LIST_LIMIT, cursor: flags.cursor } as const;
        const list = await listTodos(services, flags.user, query);
        const rows = list.items.map((todo) => [todo.id, todo.due_local ?? '-', stateOf(todo), contentOf(todo)]);
        report(flags, list, () => [
          ...(rows.length > 0 ? columns([['ID', 'DUE', 'STATE', 'CONTENT'], ...rows]) : ['There are none.']),
          ...(list.next ? [`There are more: --cursor ${list.next}`] : []),
        ]);
      }),
    );

  ofUser(todos.command('add <content>').description('add one'))
    .option('--due <time>', DUE)
    .action((content: string, flags: Flags & { due?: string }) =>
      withServices(async (services, connection) => {
        const todo = await createTodo(services, flags.user, { content, due_at: flags.due });
        report(flags, todo, () => sentenceOf(todo));
        if (todo.remind_at) warnUnlessRunning(connection);
      }),
    );

  withId(todos.command('edit').description('move or reword one'))
    .option('--due <time>', DUE)
    .option('--content <text>', 'what is to be done')
    .action((id: number, flags: Flags & { due?: string; content?: string }) =>
      change(withServices, id, flags, { due_at: flags.due, content: flags.content }),
    );

  for (const [name, done, description] of [
    ['done', true, 'finish one, and cancel its reminder'],
    ['reopen', false, 'open one again'],
  ] as const) {
    withId(todos.command(name).description(description)).action((id: number, flags: Flags) =>
      change(withServices, id, flags, { done }),
    );
  }

  withId(todos.command('delete').description('delete one')).action((id: number, flags: Flags) =>
    withServices(async (services) => {
      await deleteTodo(services, flags.user, id);
      report(flags, { deleted: id }, () => `Todo ${id} is deleted.`);
    }),
  );
};
