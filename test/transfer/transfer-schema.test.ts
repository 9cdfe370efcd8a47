import { beforeAll, expect, test } from 'vitest';
import { LEFT_BEHIND, NO_IDS, WITHHELD } from '../../features/transfer/store/exceptions.ts';
import { carriedTables } from '../../features/transfer/store/ownership.ts';
import { idsIn } from '../../features/transfer/store/renumbering.ts';
import { readTables } from '../../features/transfer/store/schema.ts';
import { raw } from '../../platform/db/database.ts';
import { privateDatabase } from '../support/servers.ts';

/** Deleting a user empties it by hand: a foreign key would slow every write down. */
const WITHOUT_CASCADE = ['outbox'];

let db;
beforeAll(async () => {
  ({ db } = await privateDatabase());
});

async function faults() {
  const all = await readTables(db, 'nightloom');
  const carried = carriedTables(all);
  const erased = new Set(['users', ...WITHOUT_CASCADE]);
  for (const name of erased) {
    for (const table of all)
      if (table.foreignKeys.some((key) => key.cascades && key.parent === name)) erased.add(table.name);
  }
  const unknownIds = carried.flatMap((table) =>
    table.columns
      .filter(({ name, type }) => /^(bigint|integer)/.test(type) && /(^|_)(ids?|seq|by)$/.test(name))
      .filter(({ name }) => !idsIn(carried, table, name))
      .map(({ name }) => `${table.name}.${name}`),
  );
  return [
    ...all
      .filter((table) => !carried.includes(table) && !(table.name in LEFT_BEHIND))
      .map(({ name }) => `${name} leads to no user, and is not in LEFT_BEHIND`),
    ...carried.filter(({ name }) => !erased.has(name)).map(({ name }) => `${name} does not go with its user`),
    ...unknownIds
      .filter((name) => !NO_IDS.includes(name) && !(name in WITHHELD))
      .map((name) => `${name} has no foreign key to a table that travels, and is in neither LOOSE_IDS nor NO_IDS`),
    ...carried.flatMap((table, place) =>
      table.foreignKeys
        .filter(({ parent }) => carried.findIndex(({ name }) => name === parent) > place)
        .map(({ parent }) => `${table.name} and ${parent} refer to each other`),
    ),
  ];
}

test('every table is carried and erased with its user, or is listed in features/transfer/store/exceptions.ts', async () => {
  expect(await faults()).toEqual([]);
});

test('a table that breaks those rules is named', async () => {
  await db.run(
    raw(`
      CREATE TABLE nightloom.fine (id bigserial PRIMARY KEY, note_id bigint REFERENCES nightloom.notes ON DELETE CASCADE);
      CREATE TABLE nightloom.stray (word text);
      CREATE TABLE nightloom.loose (user_id text, note_id bigint)`),
  );
  expect((await faults()).map((fault) => fault.split(' ')[0])).toEqual(['stray', 'loose', 'loose.note_id']);
});
