import { join } from 'node:path';
import { Writable } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import { draftOf } from '../../features/digests/draft.ts';
import { holdDigest, saveDraft } from '../../features/digests/drafts-store.ts';
import { chooseDigestFolder } from '../../features/digests/operations.ts';
import { surveyUser } from '../../features/digests/periods-store.ts';
import { exportUsers } from '../../features/transfer/operations.ts';
import { syncVault } from '../../features/vaults/sync/sync.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { raw, sql } from '../../platform/db/database.ts';
import { TOKEN } from './nightloom.ts';
import { tempFolder, until } from './servers.ts';
import { writeFiles } from './vault.ts';

/** Each after those whose results it reads. */
const ROUNDS = [
  ['autotag', 'title-backfill', 'dedupe', 'reconcile'],
  ['graph-evolve', 'search-index', 'daily-review', 'weekly-summary'],
  ['wiki-lint', 'digest-files', 'notification-delivery'],
];

export const WORLD_JOBS = [...ROUNDS.flat(), 'daily-summary', 'oplog-gc'];

export async function runJobs(app, user) {
  const served = (name) => app.services.jobs.some((job) => job.name === name);
  for (const round of ROUNDS) await Promise.all(round.filter(served).map((job) => app.run(job, { user })));
  await until(
    'no run is open',
    async () => !(await app.db.first(sql`SELECT FROM nightloom.job_runs WHERE outcome IS NULL`)),
  );
}

/** Rows of the features that no job of these worlds serves, with their ids wherever those features put them in text. */
const unservedRows = (user) => sql`
  WITH u AS (SELECT ${user}::text AS user_id),
    feed AS (INSERT INTO nightloom.feeds (user_id, url, host, url_hashes, interval_minutes, index_only)
      SELECT user_id, 'http://127.0.0.1/feed', '127.0.0.1', '{}', 60, false FROM u RETURNING id),
    entry AS (INSERT INTO nightloom.feed_entries (feed_id, name, skipped) SELECT id, 'first', false FROM feed),
    written AS (INSERT INTO nightloom.source_keys SELECT user_id, 'feed:' || id, md5('key'), md5('body'), false FROM u, feed),
    plugin AS (INSERT INTO nightloom.user_plugins (user_id, plugin, settings, secrets, cursor)
      SELECT user_id, 'git', '{}', '{"token": "Mandrake"}', 'main' FROM u),
    sync AS (INSERT INTO nightloom.plugin_syncs (user_id, plugin, claim) SELECT user_id, 'git', gen_random_uuid() FROM u),
    subscription AS (INSERT INTO nightloom.subscriptions
      (user_id, id, plan, price, currency, interval, renews, ended, period, attempt, due_at, unanswered)
      SELECT user_id, gen_random_uuid(), 'pro', 900, 'EUR', 'month', true, false, 1, 1, now(), 0 FROM u),
    credit AS (INSERT INTO nightloom.ledger (user_id, kind, key, amount, currency) SELECT user_id, 'credit', 'gift', 900, 'EUR' FROM u),
    todo AS (INSERT INTO nightloom.todos (user_id, content, due_at, remind_at) SELECT user_id, 'Buy Oolong.', now(), now() FROM u RETURNING id),
    message AS (INSERT INTO nightloom.scheduled_messages (user_id, text, executor, zone)
      SELECT user_id, 'Price Oolong.', 'echo', 'UTC' FROM u RETURNING id),
    task AS (INSERT INTO nightloom.tasks (message_id, scheduled_at) SELECT id, now() FROM message RETURNING id),
    chat AS (INSERT INTO nightloom.conversations (user_id, key, budget, length) SELECT user_id, 'chat', 1000, 1 FROM u RETURNING id),
    turn AS (INSERT INTO nightloom.conversation_messages (conversation_id, position, role, content, tokens)
      SELECT id, 1, 'user', 'Is Oolong green?', 5 FROM chat),
    query AS (INSERT INTO nightloom.log_entries (user_id, position, tag, label, content) SELECT user_id, 1, 'query', 'Oolong?', 'Tea.' FROM u),
    verdict AS (INSERT INTO nightloom.blog_verdicts SELECT user_id, 1, true, 'It is about Oolong.' FROM u),
    draft AS (INSERT INTO nightloom.blog_drafts (user_id, position, finished_at, markdown, cites) SELECT user_id, 1, now(), '# Oolong', '[1]' FROM u),
    items (job, item) AS (SELECT 'rss', id::text FROM feed UNION ALL SELECT 'todo-reminder', id || ':1.5' FROM todo
      UNION ALL SELECT 'scheduled-message', id || ':1.5' FROM message UNION ALL SELECT 'scheduled-task', id::text FROM task),
    told AS (INSERT INTO nightloom.notifications (user_id, key, job, level, text, note_count)
      SELECT user_id, job || ':' || item, job, 'info', 'It is time.', 0 FROM u, items WHERE job <> 'scheduled-task' ORDER BY job)
  INSERT INTO nightloom.item_failures (job, step, user_id, item, input_hash, recipe, attempts, set_aside, code, error)
  SELECT job, 'any', user_id, item, '', '', 1, false, 'error', 'It failed.' FROM u, items`;

/** A user with a vault, a digest folder, a token and notes of two weeks ago that give every job something to do. */
export async function populate(app, user, notes = {}) {
  const vault = writeFiles(join(tempFolder(), 'garden'), {
    'Oxidation.md': '# Oxidation\n\nOxidation depends on Enzymes. See [[Oolong#Roasting]] and [[Oolong#Rolling]]. #tea',
    'cup.png': '',
  });
  await syncVault({ db: app.db, user, folder: vault, defaultZone: 'UTC', settleMs: 10, say: () => {} });
  const all = {
    'Oolong.md': 'Oolong uses Oxidation, as [[Oxidation]] and [[Nowhere]] say. 「乌龙茶」属于「青茶」。 #tea',
    'Untitled 1.md': 'Matcha grows here. We like Matcha.',
    'Untitled 2.md': 'Matcha grows here. We like Matcha. Really.',
    'Diary.md': '---\nindex_only: true\n---\nPrivate. "Quoted" \\\r\n\ttab \u2028 😀',
    ...notes,
  };
  await app.db.run(sql`
    INSERT INTO nightloom.notes (user_id, key, body, created_at, updated_at, metadata)
    SELECT ${user}::text, key, value, at, at, '{"shelf": 2, "by": "Mei"}'
    FROM jsonb_each_text(${JSON.stringify(all)}::jsonb), LATERAL (SELECT now() - interval '10 days') ago (at)`);
  const table = { method: 'PUT', headers: { authorization: `Bearer ${TOKEN}` }, body: 'Tea;Price\r\nAssam;3\r\n' };
  await fetch(`${app.url}/v1/users/${user}/documents/Prices.csv`, table);
  await drainOutbox(app.db);
  await app.db.run(sql`UPDATE nightloom.note_heads SET written_at = now() - interval '2 days' WHERE user_id = ${user}`);
  const folder = join(tempFolder(), 'digests');
  await chooseDigestFolder(app.services, user, folder);
  const { token } = (await app.http('POST', `/v1/users/${user}/tokens`)).body;
  await app.db.run(unservedRows(user));
  await runJobs(app, user);
  // No worker serves this job, so its digest stays half made.
  await app.db.transaction(async (tx) => {
    await surveyUser(tx, 'weekly-review', user);
    const { id, version } = await tx.one(sql`
      SELECT id, version FROM nightloom.digests WHERE user_id = ${user} AND kind = 'weekly-review' ORDER BY period`);
    const digest = await holdDigest(tx, id, version);
    await saveDraft(tx, digest, await draftOf(tx, digest, undefined));
  });
  return { vault, folder, token };
}

/** Every row as JSON, by table. Bytes are also given as the text that they may be. */
export async function allRows(db): Promise<Record<string, string[]>> {
  const tables = await db.rows(sql`SELECT tablename AS name FROM pg_tables WHERE schemaname = 'nightloom' ORDER BY 1`);
  const parts = tables.map(({ name }) => `SELECT '${name}' AS name, to_jsonb(t)::text AS row FROM nightloom.${name} t`);
  const rows = await db.transaction(async (tx) => {
    await tx.run(sql`SET LOCAL bytea_output = 'escape'; SET LOCAL timezone = 'UTC'`);
    return tx.rows(raw(parts.join(' UNION ALL ')));
  });
  const of = (table) => rows.flatMap(({ name, row }) => (name === table ? row : [])).sort();
  return Object.fromEntries(tables.map(({ name }) => [name, of(name)]));
}

export async function tablesHolding(db, pattern: RegExp): Promise<string[]> {
  return Object.entries(await allRows(db)).flatMap(([name, rows]) =>
    rows.some((row) => pattern.test(row)) ? name : [],
  );
}

export async function exported(db, options = {}): Promise<Buffer> {
  const chunks = [];
  await exportUsers({ db }, new Writable({ write: (chunk, _, done) => done(void chunks.push(chunk)) }), options);
  return Buffer.concat(chunks);
}

/** An export's rows as sorted lines, by table. */
export function rowsIn(file: Buffer): Record<string, string[]> {
  const tables: Record<string, string[]> = {};
  let rows = [];
  for (const line of gunzipSync(file).toString().split('\n').slice(1, -2)) {
    if (line.startsWith('[')) rows.push(line);
    else rows = tables[JSON.parse(line).table] = [];
  }
  for (const each of Object.values(tables)) each.sort();
  return tables;
}
