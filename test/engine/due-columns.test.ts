import { expect, test } from 'vitest';
import { allSteps } from '../../activities/job.ts';
import { DUE_COLUMNS } from '../../activities/store/items.ts';
import { scopeOf } from '../../activities/worklist.ts';
import { sql } from '../../platform/db/database.ts';
import { CATALOGUE } from '../../workers/features.ts';
import { readSettings } from '../../workers/settings.ts';
import { SHORT_WAITS } from '../support/nightloom.ts';
import { privateDatabase } from '../support/servers.ts';

// A misspelt column would pass for one that is left out, and get its default without a word.
test("every step's `due` gives an item, and no column that the engine does not read", async () => {
  const { db } = await privateDatabase();
  const services = { db, settings: readSettings(SHORT_WAITS) };
  const strays = [];
  for (const job of CATALOGUE) {
    for (const step of allSteps(job).filter(({ due }) => due)) {
      const due = await step.due(await scopeOf(services, job, step, { user: null, since: null, explicit: false }));
      const { text, values } = sql`SELECT * FROM (${due}) due LIMIT 0`;
      const names = (await db.pool.query(text, values)).fields.map(({ name }) => name);
      const unread = names.filter((name) => !(name in DUE_COLUMNS)).join();
      if (unread !== 'item') strays.push(`${job.name}.${step.name}: ${unread}`);
    }
  }
  expect(strays).toEqual([]);
});
