import { readFile } from 'node:fs/promises';
import { type Command, InvalidArgumentError } from 'commander';
import { MAX_LIST_LIMIT } from '../../platform/pagination.ts';
import { codeOf, Problem } from '../../platform/problem.ts';
import { asDuration, asId, asUser, columns, count, jsonOption, report } from '../../platform/system/terminal.ts';
import { formatDuration, MINUTE } from '../../workflows/rules/duration.ts';
import type { CliCommand } from '../feature.ts';
import { INTERVAL_MINUTES } from './feed.ts';
import { addFeed, changeFeed, importFeeds, listFeeds, removeFeed } from './operations.ts';
import type { ShownFeed } from './store.ts';

interface Flags {
  user: string;
  url?: string;
  interval?: number;
  indexOnly?: boolean;
  failing?: boolean;
  deleteNotes?: boolean;
  cursor?: string;
  json?: boolean;
}

function asMinutes(text: string): number {
  const minutes = Math.round(asDuration(text) / MINUTE);
  if (minutes >= INTERVAL_MINUTES.least && minutes <= INTERVAL_MINUTES.most) return minutes;
  throw new InvalidArgumentError('Expected a duration from 15m to 30d.');
}

const ofUser = (command: Command) =>
  command.requiredOption('--user <id>', 'whose feeds', asUser).addOption(jsonOption());
const withOptions = (command: Command) =>
  ofUser(command)
    .option('--interval <duration>', 'how often to poll; 1h for a new feed', asMinutes)
    .option('--index-only', 'keep its notes searchable and nothing else');
const optionsOf = ({ interval, indexOnly }: Flags) => ({ interval_minutes: interval, index_only: indexOnly });

function describe(feeds: ShownFeed[]): string[] {
  const [head = '', ...lines] = columns([
    ['ID', 'NOTES', 'EVERY', 'POLLED', 'FEED'],
    ...feeds.map(({ id, notes, interval_minutes, last_polled_at, title, url, index_only }) => [
      id,
      notes,
      formatDuration(interval_minutes * MINUTE),
      last_polled_at ? `${formatDuration(Date.now() - last_polled_at.getTime())} ago` : 'not yet',
      [title, url, index_only && '(index_only)'].filter(Boolean).join('  '),
    ]),
  ]);
  const failure = ({ error, failures }: ShownFeed) =>
    error ? [`    Failed ${count(failures, 'time')}: ${error}`] : [];
  return [head, ...feeds.flatMap((feed, index) => [lines[index] ?? '', ...failure(feed)])];
}

export const feedsCommand: CliCommand = (program, withServices) => {
  const feeds = program.command('feeds').description("list, add, change and remove a user's feeds");

  ofUser(feeds.command('list', { isDefault: true }).description('show them with their errors'))
    .option('--failing', 'only those whose last poll failed')
    .option('--cursor <cursor>', 'go on from an earlier page')
    .action((flags: Flags) =>
      withServices(async (services) => {
        const list = await listFeeds(services, flags.user, { ...flags, limit: MAX_LIST_LIMIT });
        const more = list.next ? [`There are more: --cursor ${list.next}`] : [];
        report(flags, list, () => (list.items.length > 0 ? [...describe(list.items), ...more] : 'There are none.'));
      }),
    );

  withOptions(feeds.command('add <url>').description('add a feed')).action((url: string, flags: Flags) =>
    withServices(async (services) => {
      const { added, feed } = await addFeed(services, flags.user, { url, ...optionsOf(flags) });
      report(flags, feed, () => (added ? `Added feed ${feed.id}.` : `That is feed ${feed.id} already.`));
    }),
  );

  withOptions(feeds.command('import <file>').description('add the feeds of an OPML file')).action(
    async (file: string, flags: Flags) => {
      const opml = await readFile(file).catch((error) => {
        throw new Problem('usage', `${file} cannot be read (${codeOf(error)}). Give the path of an OPML file.`);
      });
      await withServices(async (services) => {
        const result = await importFeeds(services, flags.user, opml, optionsOf(flags));
        report(flags, result, () => [
          `Added ${count(result.added, 'feed')}. Already there: ${result.existing}.`,
          ...result.refused.map(({ url, title, reason }) => `Left out ${JSON.stringify(url || title)}: ${reason}`),
        ]);
      });
    },
  );

  withOptions(feeds.command('change').description("change a feed's URL, interval or index_only"))
    .argument('<id>', 'the feed', asId)
    .option('--no-index-only', 'let the jobs read its notes')
    .option('--url <url>', 'its new address')
    .action((id: number, flags: Flags) =>
      withServices(async (services) => {
        const feed = await changeFeed(services, flags.user, id, { url: flags.url, ...optionsOf(flags) });
        report(flags, feed, () => describe([feed]));
      }),
    );

  ofUser(feeds.command('remove').description('stop polling a feed'))
    .argument('<id>', 'the feed', asId)
    .option('--delete-notes', 'delete its notes too')
    .action((id: number, flags: Flags) =>
      withServices(async (services) => {
        const result = await removeFeed(services, flags.user, id, flags);
        const notes = flags.deleteNotes ? ` and ${count(result.deleted_notes, 'note')}.` : '. Its notes stay.';
        report(flags, result, () => `Removed feed ${id}${notes}`);
      }),
    );
};
