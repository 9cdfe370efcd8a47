import type { z } from 'zod';
import type { Services } from '../../activities/services.ts';
import { argument, asId, asUser, columns, count, jsonOption, report } from '../../platform/system/terminal.ts';
import type { CliCommand } from '../feature.ts';
import { asLimit } from '../lint/index.ts';
import { listOf } from '../route.ts';
import * as entities from './operations.ts';
import * as shapes from './shapes.ts';

const LIMIT = 30;

interface Flags extends entities.Change {
  user: string;
  limit: number;
  json?: boolean;
}

const asName = argument((text) => shapes.entityName.safeParse(text).data, 'a name or an id');
const asKind = argument(
  (text) => shapes.entityKind.safeParse(text).data,
  'a kind such as person, and neither note nor tag',
);
const day = (date: Date) => date.toISOString().slice(0, 10);
const orNone = (lines: string[]) => (lines.length > 0 ? lines : 'There are none.');
const section = (title: string, lines: string[]) =>
  lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`)] : [];
const cited = (evidence: { note: string }[]) => `[${[...new Set(evidence.map(({ note }) => note))].join(', ')}]`;

function pageText({
  id,
  name,
  kind,
  aliases,
  in_doubt,
  summary,
  facts,
  related,
}: z.output<typeof shapes.page>): string[] {
  const factLines = (ended: boolean) =>
    facts
      .filter(({ valid_to }) => Boolean(valid_to) === ended)
      .map(
        ({ valid_from, valid_to, text, evidence }) =>
          `${day(valid_from)}${valid_to ? ` to ${day(valid_to)}` : ''}  ${text} ${cited(evidence)}`,
      );
  return [
    `${name} (${kind}, id ${id})${aliases.length > 0 ? `, also ${aliases.join(', ')}` : ''}`,
    ...(in_doubt ? ['It may be two of one name: see `nightloom entities proposals`.'] : []),
    ...section('Summary', summary?.map(({ text, evidence }) => `${text} ${cited(evidence)}`) ?? []),
    ...section('Now', factLines(false)),
    ...section('Before', factLines(true)),
    ...section(
      'Related',
      related.map(({ relation, outgoing, valid_to, evidence, ...other }) => {
        const words = outgoing ? `${relation} ${other.name}` : `${other.name} ${relation} ${name}`;
        return `${words}${valid_to ? `, until ${day(valid_to)}` : ''} ${cited(evidence)}`;
      }),
    ),
  ];
}

export const entitiesCommand: CliCommand = (program, withServices) => {
  const group = program
    .command('entities')
    .description('read what is known of people and things, and correct who is who');
  const command = (name: string, description: string, isDefault = false) =>
    group
      .command(name, { isDefault })
      .description(description)
      .requiredOption('--user <id>', 'whose graph', asUser)
      .addOption(jsonOption());
  const listing = (name: string, description: string, isDefault = false) =>
    command(name, description, isDefault).option('--limit <number>', 'at most this many', asLimit, LIMIT);
  const ofEntity = (name: string, description: string) =>
    command(name, description).argument('<entity>', 'a name or an id', asName);
  const correcting = (flags: Flags, work: (services: Services) => Promise<z.output<typeof shapes.corrected>>) =>
    withServices(async (services) => {
      const result = shapes.corrected.parse(await work(services));
      report(flags, result, () => `Correction ${result.correction} is made. ${result.name} has the id ${result.id}.`);
    });

  listing('list', 'show the most mentioned, or those with a name', true)
    .argument('[text]', 'part of a name')
    .option('--hidden', 'list the hidden ones')
    .action((q: string | undefined, flags: Flags) =>
      withServices(async (services) => {
        const list = await entities.listEntities(services, flags.user, {
          q,
          limit: flags.limit,
          hidden: flags.hidden ?? false,
        });
        const rows = list.items.map(({ id, name, kind, mentions, aliases }) => [
          id,
          name,
          kind,
          count(mentions, 'note'),
          aliases.join(', '),
        ]);
        report(flags, listOf(shapes.entity).parse(list), () => orNone(columns(rows)));
      }),
    );

  ofEntity('show', 'print its page').action((entity: string, flags: Flags) =>
    withServices(async (services) => {
      const page = shapes.page.parse(await entities.getEntity(services, flags.user, entity));
      report(flags, page, () => pageText(page));
    }),
  );

  ofEntity('change', 'rename it, change its kind or hide it')
    .option('--name <name>', 'what to call it', asName)
    .option('--kind <kind>', 'such as person or tool', asKind)
    .option('--hidden', 'take it out of the graph')
    .option('--no-hidden', 'put it back')
    .action((entity: string, flags: Flags) =>
      correcting(flags, (services) => entities.changeEntity(services, flags.user, entity, flags)),
    );

  ofEntity('merge', 'make it one with another')
    .argument('<into>', 'the one whose name and id stay', asName)
    .action((entity: string, into: string, flags: Flags) =>
      correcting(flags, (services) => entities.mergeEntity(services, flags.user, entity, into)),
    );

  ofEntity('split', 'make its mentions in some notes a new entity')
    .argument('<keys...>', 'of those notes')
    .action((entity: string, keys: string[], flags: Flags) =>
      correcting(flags, (services) => entities.splitEntity(services, flags.user, entity, keys)),
    );

  listing('proposals', 'show entities that may be one, and names that may be two').action((flags: Flags) =>
    withServices(async (services) => {
      const list = await entities.listProposals(services, flags.user, flags);
      const lines = list.items.flatMap(({ id, entity, into, evidence }) => [
        `${id}  ${into ? `Is ${entity.name} the same as ${into.name}?` : `Is ${entity.name} two?`}`,
        ...evidence.map(({ note, quote }) => `    ${quote.replace(/\s+/g, ' ')} [${note}]`),
      ]);
      report(flags, listOf(shapes.proposal).parse(list), () => orNone(lines));
    }),
  );

  command('accept <proposal>', 'merge or split as proposed').action((id: string, flags: Flags) =>
    correcting(flags, (services) => entities.acceptProposal(services, flags.user, id)),
  );

  command('dismiss <proposal>', 'never propose this again').action((id: string, flags: Flags) =>
    correcting(flags, (services) => entities.dismissProposal(services, flags.user, id)),
  );

  listing('corrections', 'show what has been corrected').action((flags: Flags) =>
    withServices(async (services) => {
      const list = await entities.listCorrections(services, flags.user, flags);
      const rows = list.items.map(({ id, action, entity, detail }) => [id, action, entity, detail]);
      report(flags, listOf(shapes.correction).parse(list), () => orNone(columns(rows)));
    }),
  );

  command('undo', 'take a correction back')
    .argument('<id>', 'of the correction', asId)
    .action((id: number, flags: Flags) =>
      withServices(async (services) => {
        await entities.undoCorrection(services, flags.user, id);
        report(flags, { undone: id }, () => `Correction ${id} is undone.`);
      }),
    );
};
