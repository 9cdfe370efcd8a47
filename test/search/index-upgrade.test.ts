import { expect, test } from 'vitest';
import { searchIndex } from '../../features/search/index.ts';
import { sql } from '../../platform/db/database.ts';
import { startNightloom } from '../support/nightloom.ts';
import { searcher } from '../support/searches.ts';

/** What 0.1.0 stored for the note below. */
const OLD = { terms: [371947841116181, 2761557433927771, 3265235476868869], weights: Buffer.from([17, 17, 17]) };

test("0.1.0's index serves until it is made again, and then the new spellings are found", async () => {
  const app = await startNightloom({ jobs: [searchIndex], scheduler: false });
  const user = searcher(app, 'old');
  await user.put('trip', 'Ferries to Łódź');
  await app.run('search-index');
  await app.db.run(sql`UPDATE nightloom.note_terms SET version = 1, terms = ${OLD.terms}, weights = ${OLD.weights}`);
  const byKeywords = async (q) => (await user.search(q)).items.some(({ matched }) => matched.includes('keywords'));
  expect([await byKeywords('ferry'), await byKeywords('lodz')]).toEqual([true, false]);
  await app.run('search-index');
  expect([await byKeywords('ferry'), await byKeywords('lodz')]).toEqual([true, true]);
});
