import pg from 'pg';
import { listTables, planFollow } from '../../features/tables/operations.ts';
import { runScript } from '../../features/tables/scripts-store.ts';
import { IS_QUEUED } from '../../platform/db/change-log.ts';
import { sql } from '../../platform/db/database.ts';
import { BODY, startStage, USERS } from './peers/stage.ts';
import { atMost, figure, percentile } from './rows.ts';

const [ROUNDS, TURN_MS] = [3, 2000];
const TEXT = BODY.slice(0, 400);
const COLUMNS = { user: 'author', key: [], text: 'body', createdAt: 'created_at' };

const WRITES = {
  'An insert': (table) => `INSERT INTO ${table} (author, body) VALUES ('user-' || $1::int % ${USERS}, '${TEXT}')`,
  'A change of text': (table) => `UPDATE ${table} SET body = '${TEXT}' || random() WHERE id = $1`,
  'A change of another column': (table) => `UPDATE ${table} SET views = views + 1 WHERE id = $1`,
  // A row goes only once, so those that the inserts added go, newest first.
  'A delete': (table) =>
    `DELETE FROM ${table} WHERE id = (SELECT id FROM ${table} WHERE $1 > 0 ORDER BY id DESC LIMIT 1 FOR UPDATE SKIP LOCKED)`,
};

const plain = (what, measured) => ({ what, measured, target: '', met: true });

/** Backfills a table under writes, then times each kind of write on it and on its twin without triggers, in turns. */
export async function follow({ tempFolder, options }) {
  const [rows, writers] = [Number(options.rows ?? 100_000), Number(options.writers ?? 4)];
  if (![rows, writers].every((each) => Number.isInteger(each) && each > 0))
    throw new Error('--rows and --writers take a number.');
  const { service, db, url } = await startStage(tempFolder(), { NIGHTLOOM_JOBS: 'table-sync' });
  const pool = new pg.Pool({ connectionString: url, max: writers });

  /** The time of each write. One that fails ends the scene. */
  async function write(statements: string[], goesOn: (done: number) => boolean): Promise<number[]> {
    const times: number[] = [];
    async function writer() {
      while (goesOn(times.length)) {
        const startedAt = performance.now();
        await pool.query(statements[times.length % statements.length], [1 + Math.floor(Math.random() * rows)]);
        times.push(performance.now() - startedAt);
      }
    }
    await Promise.all(Array.from({ length: writers }, writer));
    return times;
  }
  const logged = () => service.until(async () => !(await db.first(sql`SELECT WHERE ${IS_QUEUED}`)));
  const reaches = (state) => service.until(async () => state((await listTables(db))[0]), 250);

  try {
    for (const table of ['bare', 'followed']) {
      await pool.query(
        `
          CREATE TABLE public.${table} (id bigserial PRIMARY KEY, author text, body text, views int DEFAULT 0, created_at timestamptz DEFAULT now());
          INSERT INTO ${table} (author, body) SELECT 'user-' || n % ${USERS}, '${TEXT}' || n FROM generate_series(1, ${rows}) n;
          ANALYZE ${table}`,
      );
    }
    const anyRow = 'DELETE FROM followed WHERE id = $1';
    const mixed = [
      ...Object.values(WRITES)
        .slice(0, 3)
        .map((statement) => statement('followed')),
      anyRow,
    ];
    let filling = true;
    const startedAt = performance.now();
    const { script } = await planFollow({ db, settings: { timezone: 'UTC' } } as any, 'followed', { columns: COLUMNS });
    const [during] = await Promise.all([
      write(mixed, () => filling),
      runScript(db, 'followed', script, false)
        .then(() => reaches(({ compared_at }) => compared_at))
        .finally(() => (filling = false)),
    ]);
    const backfillS = (performance.now() - startedAt) / 1000;
    await reaches(({ state }) => state === 'following');

    const ratios = Object.fromEntries(Object.keys(WRITES).map((kind) => [kind, []]));
    for (let round = 0; round < ROUNDS; round++) {
      let inserts = 0;
      for (const [kind, statement] of Object.entries(WRITES)) {
        const means = [];
        for (const table of ['followed', 'bare']) {
          await logged();
          const until = performance.now() + TURN_MS;
          const most = kind === 'A delete' ? inserts : Infinity;
          const times = await write([statement(table)], (done) => done < most && performance.now() < until);
          if (kind === 'An insert' && table === 'followed') inserts = times.length;
          means.push(times.reduce((sum, time) => sum + time) / times.length);
        }
        ratios[kind].push(means);
      }
    }

    await reaches(({ state }) => state === 'following');
    const {
      rows: [{ count: differing }],
    } = await pool.query(`
      SELECT count(*)::int FROM (SELECT author AS user_id, 'followed/' || id AS key, md5(body) AS hash FROM followed) t
      FULL JOIN nightloom.notes n USING (user_id, key) WHERE t.hash IS DISTINCT FROM n.body_hash`);
    const cost = ([kind, turns]) => {
      const [followed, bare] = turns.toSorted((a, b) => a[0] / a[1] - b[0] / b[1])[Math.floor(ROUNDS / 2)];
      const each = `${followed.toFixed(2)} ms against ${bare.toFixed(2)}`;
      return plain(`${kind}, over one with no trigger`, `${(followed / bare).toFixed(2)} (${each})`);
    };
    return [
      plain(`Backfill of ${figure(rows, 'rows')} beside ${figure(during.length, 'writes')}`, figure(backfillS, 's')),
      plain('A write meanwhile, at p99', figure(percentile(during, 0.99), 'ms')),
      plain('The slowest write meanwhile', figure(percentile(during, 1), 'ms')),
      ...Object.entries(ratios).map(cost),
      atMost('Notes that differ from their rows', differing, 'notes', 0),
    ];
  } finally {
    await Promise.all([pool.end(), db.close()]);
    await service.stop();
  }
}
