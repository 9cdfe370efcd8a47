import { signsOf, unitVector } from '../../models/embedding.ts';
import { BUILT_IN_MODEL } from '../../models/encoders/catalogue.ts';
import { openDatabase, sql, table } from '../../platform/db/database.ts';
import { startPostgres } from '../../workers/servers/postgres.ts';
import { seededChance, several } from './chance.ts';
import { figure, percentile, row } from './rows.ts';
import { startSearching } from './searching.ts';

const [NOTES, VOCABULARY] = [50_000, 100_000];
const WARM_UPS = 3;
const ROUNDS = [
  { way: 'by keywords', encoders: false, queries: 100, targetMs: 50 },
  { way: 'with meaning', encoders: true, queries: 25, targetMs: 600 },
];
/** About as much English as the built-in embedder reads at once. */
const WINDOW_BYTES = 500;
const [DIMENSIONS, VECTORS] = [384, 2000];

/** The same every time. Words follow Zipf's law, so the commonest stands in nearly every note. One note in five is Chinese. */
export function generateCorpus(count = NOTES) {
  const { random, below } = seededChance();
  const latin = several(VOCABULARY, () =>
    several(2 + below(3), () => 'bdfklmnprtvz'[below(12)] + 'aiou'[below(4)]).join(''),
  );
  const han = several(VOCABULARY, () => String.fromCodePoint(0x4e00 + below(3000), 0x4e00 + below(3000)));
  const drawn = (words, count) => several(count, () => words[Math.floor(VOCABULARY ** random()) - 1]);

  const notes = several(count, (_, n) => {
    const [words, start, space, stop] = n % 5 === 0 ? [han, '', '', '。'] : [latin, 'The ', ' ', '. '];
    const paragraph = () =>
      several(2 + below(3), () => start + drawn(words, 6 + below(14)).join(space) + stop).join('');
    const body = several(1 + Math.floor(random() ** 2 * 10), paragraph).join('\n\n');
    const updated_at = new Date(Date.UTC(2024, 0) + below(730) * 86_400_000);
    return { key: `note ${n}.md`, title: drawn(words, 3).join(space), body, tags: [`theme${below(20)}`], updated_at };
  });
  const words = (least, most) => drawn(latin, least + below(most - least + 1)).join(' ');
  const filters = [{ tag: 'theme7' }, { since: '2025-12-01' }, { since: '2024-06-01', until: '2025-06-01' }];
  const queries = {
    '1 to 3 words': () => ({ q: words(1, 3) }),
    '4 to 8 words': () => ({ q: words(4, 8) }),
    '1 to 3 Chinese words': () => ({ q: drawn(han, 1 + below(3)).join('') }),
    '1 to 3 words and a tag or dates': () => ({ q: words(1, 3), ...filters[below(filters.length)] }),
    'a question': () => ({ q: `What is the ${words(2, 5)}?` }),
    'a question with a month': () => ({ q: `What was the ${words(2, 5)} in March 2025?` }),
  };
  return { notes, queries };
}

/** Embedding the notes would take hours, so each window gets a random vector, which costs as much to search. */
async function fillVectors(databaseUrl: string): Promise<number> {
  const { random } = seededChance();
  const vectors = several(VECTORS, (_, lot) => {
    const vector = unitVector(several(DIMENSIONS, () => random() - 0.5));
    return { lot, vector, signs: signsOf(vector) };
  });
  const db = openDatabase(databaseUrl);
  try {
    const filled = await db.run(sql`
      WITH lots AS MATERIALIZED ${table(vectors, 'lot int, vector real[], signs varbit')}
      INSERT INTO nightloom.chunk_vectors (note_id, chunk_hash, part, user_id, model, signs, embedding)
      SELECT note_id, hash, part, user_id, ${BUILT_IN_MODEL}, signs, vector
      FROM nightloom.note_chunks CROSS JOIN generate_series(0, octet_length(text) / ${WINDOW_BYTES}) part
      JOIN lots ON lot = abs(hashtext(hash || part) % ${VECTORS}) ORDER BY 1, 2, 3 ON CONFLICT DO NOTHING`);
    // Autovacuum would do this within minutes.
    await db.run(sql`VACUUM ANALYZE`);
    return filled;
  } finally {
    await db.close();
  }
}

async function timeQueries(search: (query) => Promise<{ items: object[]; mode: string }>, next, { queries, encoders }) {
  const times = [];
  let answered = 0;
  for (let n = -WARM_UPS; n < queries; n++) {
    const askedAt = performance.now();
    const { items, mode } = await search(next());
    if (n < 0) continue;
    times.push(performance.now() - askedAt);
    if (items.length > 0 && encoders === (mode === 'hybrid')) answered++;
  }
  if (answered < queries / 2)
    throw new Error(`Only ${answered} of ${queries} queries were answered as they should be.`);
  return { median: percentile(times, 0.5), p95: percentile(times, 0.95) };
}

/** One request at a time over HTTP against one user's notes: with the encoders off, and then with the real ones. */
export async function search({ tempFolder }, count = NOTES) {
  const { notes, queries } = generateCorpus(count);
  const postgres = await startPostgres({ home: tempFolder(), say: console.error, disposable: true });
  const rows = [];
  try {
    for (const round of ROUNDS) {
      const { way, encoders, targetMs } = round;
      const startedAt = performance.now();
      if (encoders) console.error(`Stored ${figure(await fillVectors(postgres.url), 'vectors')}.`);
      const service = await startSearching({ encoders, databaseUrl: postgres.url });
      if (!encoders) await service.store('bench', notes);
      console.error(`Ready to search ${way} after ${figure((performance.now() - startedAt) / 1000, 's')}.`);
      for (const [kind, next] of Object.entries(queries)) {
        const { median, p95 } = await timeQueries((query) => service.search('bench', query), next, round);
        const what = `Search of ${figure(count, 'notes')} ${way} for ${kind}: p95 (median ${figure(median, 'ms')})`;
        rows.push(row(what, p95, 'ms', `under ${targetMs} ms`, p95 < targetMs));
      }
      await service.stop();
    }
  } finally {
    await postgres.stop();
  }
  return rows;
}
