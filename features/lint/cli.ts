import { InvalidArgumentError, Option } from 'commander';
import type { Services } from '../../activities/services.ts';
import { DEFAULT_LIST_LIMIT, type List } from '../../platform/pagination.ts';
import { asId, asUser, columns, count, jsonOption, report } from '../../platform/system/terminal.ts';
import type { CliCommand } from '../feature.ts';
import { dismissFinding, dismissRule, listFindings, listTargets } from './operations.ts';
import { LINT_RULES, type LintRule } from './rules.ts';

const NOTES_NAMED = 3;

type Choice = LintRule | number;

interface Flags {
  user: string;
  rule?: LintRule;
  note?: string;
  each?: boolean;
  dismissed?: boolean;
  limit: number;
  cursor?: string;
  dismiss?: Choice[];
  restore?: Choice[];
  json?: boolean;
}

function asChoices(text: string, earlier: Choice[] = []): Choice[] {
  const choice = /^\d+$/.test(text) ? asId(text) : LINT_RULES.find((rule) => rule === text);
  if (choice === undefined) throw new InvalidArgumentError(`Expected a finding's id, or ${LINT_RULES.join(', ')}.`);
  return [...earlier, choice];
}

export function asLimit(text: string): number {
  if (asId(text) === 0) throw new InvalidArgumentError('Expected a number above 0.');
  return asId(text);
}

async function change(services: Services, flags: Flags, choices: Choice[], dismissed: boolean): Promise<void> {
  for (const choice of choices) {
    if (typeof choice === 'number') await dismissFinding(services, flags.user, choice, dismissed);
    else await dismissRule(services, flags.user, choice, dismissed);
  }
  report(flags, { [dismissed ? 'dismissed' : 'restored']: choices }, () => {
    return `${dismissed ? 'Dismissed' : 'Restored'} ${choices.join(', ')}.`;
  });
}

function show<Row>(flags: Flags, list: List<Row>, cellsOf: (row: Row) => (string | number)[]): void {
  report(flags, list, () => [
    ...(list.items.length > 0 ? columns(list.items.map(cellsOf)) : ['No findings.']),
    ...(list.next ? [`There are more: raise --limit, or add --cursor ${list.next}`] : []),
  ]);
}

async function list(services: Services, flags: Flags): Promise<void> {
  const query = { ...flags, dismissed: flags.dismissed ?? false };
  if (flags.each) {
    const findings = await listFindings(services, flags.user, query);
    return show(flags, findings, ({ id, rule, note, target, quotes = [] }) => [
      id,
      rule,
      note,
      [target, ...quotes.map((quote) => `“${quote}”`)].join(' '),
    ]);
  }
  show(flags, await listTargets(services, flags.user, query), (group) => {
    const named = group.notes.slice(0, NOTES_NAMED).join(', ') + (group.count > NOTES_NAMED ? ', …' : '');
    return [group.rule, group.target ?? '', `${count(group.count, 'note')}: ${named}`];
  });
}

export const lintCommand: CliCommand = (program, withServices) => {
  const listing = ['rule', 'note', 'each', 'dismissed', 'cursor'];
  program
    .command('lint')
    .description("list a user's lint findings by target, or dismiss some")
    .requiredOption('--user <id>', 'whose findings', asUser)
    .addOption(new Option('--rule <rule>', "only this rule's").choices(LINT_RULES))
    .option('--note <key>', "only this note's")
    .option('--each', 'one line for each finding, with its id')
    .option('--dismissed', 'list the dismissed findings')
    .option('--limit <number>', 'at most this many lines', asLimit, DEFAULT_LIST_LIMIT)
    .option('--cursor <cursor>', 'go on from an earlier list')
    .addOption(
      new Option('--dismiss <id-or-rule...>', 'hide findings or whole rules')
        .argParser(asChoices)
        .conflicts([...listing, 'restore']),
    )
    .addOption(new Option('--restore <id-or-rule...>', 'undo a dismissal').argParser(asChoices).conflicts(listing))
    .addOption(jsonOption())
    .action((flags: Flags) =>
      withServices((services) => {
        const choices = flags.dismiss ?? flags.restore;
        return choices ? change(services, flags, choices, flags.dismiss !== undefined) : list(services, flags);
      }),
    );
};
