import { join } from 'node:path';
import { Command } from 'commander';
import { likenessesAmong } from '../../features/entities/proposals.ts';
import { entityKey } from '../../features/graph/extraction/extraction.ts';
import { factsOf } from '../../features/graph/facts.ts';
import { mentionsOf } from '../../features/graph/identity/mentions.ts';
import { grouped, resolve } from '../../features/graph/identity/resolution.ts';
import { columns, print } from '../../platform/system/terminal.ts';
import { type Passage, readWholeDocuments } from './labelled-passages.ts';
import { shareOf, shareText } from './shares.ts';

/** Joins a document's labelled mentions as the graph would, so that no mistake of finding them counts. */
export function scoreDocument({ text, entities: labelled }: Pick<Passage, 'text' | 'entities'>) {
  const written = labelled.flatMap(({ names }, truth) =>
    names.map((label) => ({ label, key: entityKey(label), truth })),
  );
  const names = written.map((name) => ({ ...name, kind: 'entity', quote: name.label, foundBy: 'name' as const }));
  const chunks = [{ hash: '', text, names, extractions: [], asked: false }];
  const note = { id: 0, key: '', title: '', aliases: [], tags: [], published: [], chunks };
  const mentions = mentionsOf(note, factsOf(note));
  const ids = new Map(mentions.map(({ node }, id) => [node, id]));
  const claims = mentions.map(({ role, singular, expansion }, name) => ({
    ...{ note: 0, name, role },
    ...{ singular: ids.get(singular) ?? null, expansion: ids.get(expansion) ?? null },
  }));
  const into = new Map(resolve(claims, []).standings.map(({ id, into_id }) => [id, into_id]));
  const groups = grouped(written, ({ key }) => into.get(ids.get(`entity:${key}`)) ?? ids.get(`entity:${key}`));

  const found = [...groups].map(([id, all]) => ({
    id,
    name: all[0].label,
    aliases: all.map(({ label }) => label),
    mentions: all.length,
  }));
  const truthOf = ({ id }: { id: number }) => groups.get(id)[0].truth;
  return {
    entities: [...groups.values()].map((all) => ({
      spellings: new Set(all.map(({ key }) => key)).size,
      wrong: all.some(({ truth }) => truth !== all[0].truth),
    })),
    proposals: likenessesAmong(found as never).map(({ entity, into }) => truthOf(entity) === truthOf(into)),
  };
}

export const program = new Command('node scripts/eval/entities.mjs')
  .description("count the entities that are joined wrongly, against Re-DocRED's labelled coreference")
  .argument('<folder>', 'holds redocred/: see docs/measurements.md')
  .action((folder: string) => {
    const scores = readWholeDocuments(join(folder, 'redocred', 'dev_revised.json')).map(scoreDocument);
    const wrongAmong = (fewest: number) =>
      shareOf(
        scores.map(({ entities }) => entities.filter(({ spellings }) => spellings >= fewest).map(({ wrong }) => wrong)),
      );
    const rows = [
      ['Entities that join two labelled ones', shareText(wrongAmong(1))],
      ['The same, among those of several spellings', shareText(wrongAmong(2))],
      ['Proposals that are right', shareText(shareOf(scores.map(({ proposals }) => proposals)))],
    ];
    print(columns(rows).join('\n'));
  });
