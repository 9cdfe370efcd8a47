import type { Services } from '../../activities/services.ts';
import { Problem } from '../../platform/problem.ts';
import { progress } from '../../platform/system/progress.ts';
import { argument, asId, count, jsonOption, report, say } from '../../platform/system/terminal.ts';
import type { CliCommand } from '../feature.ts';
import type { Columns } from './mapping.ts';
import { finishPages, listRefusedRows, listTables, planFollow, planUnfollow, type TableStatus } from './operations.ts';
import { runScript } from './scripts-store.ts';
import { countNotes } from './store.ts';

interface Flags {
  sql?: boolean;
  wait: boolean;
  json?: boolean;
}

type FollowFlags = Flags & Partial<Columns> & { name?: string; limit: number };

const asName = argument((text) => (/^[^\p{Cc}]{1,63}$/u.test(text) ? text : undefined), '1 to 63 printable characters');

export function describeTable({ name, table, state, refused, erased_users }: TableStatus): string {
  const leftOut = [
    ...(refused > 0 ? [`${count(refused, 'row')} refused`] : []),
    ...(erased_users > 0 ? [`the rows of ${count(erased_users, 'deleted user')} left out`] : []),
  ];
  return [`${name}${table ? ` (${table})` : ''}: ${state}`, ...leftOut].join(', ');
}

async function show({ db }: Services, flags: FollowFlags, only?: string): Promise<void> {
  const tables = (await listTables(db)).filter(({ name }) => name === (only ?? name));
  const items = await Promise.all(
    tables.map(async (table) => ({
      ...table,
      notes: await countNotes(db, table.name),
      refused_rows: await listRefusedRows(db, table.name, flags.limit),
    })),
  );
  const lines = items.flatMap((table) => [
    `${describeTable(table)}, ${count(table.notes, 'note')}`,
    ...(table.fault ? [`  ${table.fault}`] : []),
    ...table.refused_rows.map(
      ({ user, key, reason }) => `  ${JSON.stringify(key)} of ${JSON.stringify(user)}: ${reason}`,
    ),
    ...(table.refused > table.refused_rows.length ? ['  `nightloom follow --limit N` shows more.'] : []),
  ]);
  report(flags, only ? items[0] : { items, next: null }, () => (lines.length > 0 ? lines : 'No table is followed.'));
}

function columnsIn({ sql, wait, json, name, limit, ...given }: FollowFlags): Columns | undefined {
  if (Object.keys(given).length === 0) return undefined;
  const { user, text, key = [] } = given;
  if (user === undefined || text === undefined) throw new Problem('usage', 'Give --user and --text too.');
  return { ...given, user, text, key };
}

export const followCommand: CliCommand = (program, withServices) => {
  program
    .command('follow')
    .description("keep notes in step with an application's table; with none, show those that are followed")
    .argument('[table]', "a table in Nightloom's database")
    .option('--user <column>', "the column of each note's user")
    .option('--text <column>', 'the column of its text')
    .option('--key <column>', 'a column of its key, if not the primary key; repeatable', (key, keys: string[] = []) => [
      ...keys,
      key,
    ])
    .option('--title <column>', 'the column of its title')
    .option('--created-at <column>', 'the column of when it was written')
    .option('--updated-at <column>', 'the column of when it was last changed')
    .option('--index-only <column>', 'a boolean column that keeps it from the chat model')
    .option('--deleted <column>', 'a column that marks a row as deleted, by true or by any value but NULL')
    .option('--name <name>', "what the notes' keys begin with, if not the table's name", asName)
    .option('--sql', 'print the SQL, for your own migrations, and change nothing')
    .option('--no-wait', 'leave the backfill to the service')
    .option('--limit <number>', 'show this many refused rows', asId, 20)
    .addOption(jsonOption())
    .action((table: string | undefined, flags: FollowFlags) =>
      withServices(async (services, { lifetime }) => {
        const columns = columnsIn(flags);
        if (table === undefined && (columns || flags.sql)) throw new Problem('usage', 'Name the table to follow.');
        if (table === undefined) return show(services, flags);
        const { layout, script, estimatedRows } = await planFollow(services, table, { name: flags.name, columns });
        if (flags.sql) return report(flags, { sql: script }, () => script);
        await runScript(services.db, layout.name, script, flags.wait);
        if (!layout.columns.createdAt && !layout.columns.updatedAt)
          say('Without --created-at, its notes are dated today.');
        if (layout.schema === 'nightloom')
          say(`Exports take ${layout.path} for Nightloom's own. Move it to another schema, and follow it again.`);
        if (flags.wait) {
          say(`Writes to ${layout.path} are followed from now on. If you stop the backfill, the service finishes it.`);
          const shown = progress(`Reading ${layout.path}`, 'rows');
          await finishPages(services, layout.name, lifetime.signal, (rows) => shown(rows, estimatedRows));
        }
        await show(services, flags, layout.name);
      }),
    );
};

export const unfollowCommand: CliCommand = (program, withServices) => {
  program
    .command('unfollow')
    .description("take Nightloom's triggers off a table, and delete its notes")
    .argument('<table>', 'the table, or the name that it is followed as')
    .option('--keep-notes', 'keep them as ordinary notes')
    .option('--sql', 'print the SQL, for your own migrations, and change nothing')
    .option('--no-wait', 'leave the notes to the service')
    .addOption(jsonOption())
    .action((table: string, flags: Flags & { keepNotes?: boolean }) =>
      withServices(async (services, { lifetime }) => {
        const { keepNotes: kept = false, wait } = flags;
        const { name, notes, script } = await planUnfollow(services, table, kept);
        if (flags.sql) return report(flags, { sql: script }, () => script);
        await runScript(services.db, name, script, wait);
        if (wait) await finishPages(services, name, lifetime.signal);
        const fate = kept ? 'Kept' : wait ? 'Deleted' : 'The service deletes';
        report(flags, { name, notes, kept }, () => `${name} is no longer followed. ${fate} ${count(notes, 'note')}.`);
      }),
    );
};
