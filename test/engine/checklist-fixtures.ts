import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { notify } from '../../features/notifications/store.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { sql } from '../../platform/db/database.ts';
import { billingFixture } from '../fixtures/billing.ts';
import { blogFixture } from '../fixtures/blog.ts';
import { memoryConsolidationFixture } from '../fixtures/memory-consolidation.ts';
import { oplogGcFixture } from '../fixtures/oplog-gc.ts';
import { pluginSyncFixture } from '../fixtures/plugin-sync.ts';
import { reconcileFixture } from '../fixtures/reconcile.ts';
import { rssFixture } from '../fixtures/rss.ts';
import { scheduledMessageFixture, scheduledTaskFixture } from '../fixtures/scheduled-message.ts';
import { embeddingBackfill, messageIndex, searchIndex } from '../fixtures/search-index.ts';
import { tableBackfill } from '../fixtures/table-backfill.ts';
import { tableSyncFixture } from '../fixtures/table-sync.ts';
import { todoReminderFixture, vaultTasksFixture } from '../fixtures/todo-reminder.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { tempFolder } from '../support/servers.ts';
import { newWebhookSecret } from '../support/webhook-secret.ts';

/**
 * What the checklist must know of a job. For each piece of work it writes a note about one word, with a broken link
 * to that word, and in the end it expects that word in exactly one of the user's results.
 */
export interface Fixture {
  /** The step that makes the results. It is the one that is killed and poisoned. */
  step: string;
  env?: Record<string, string>;
  /** A request makes it ask its sources again, so only a timed run can be idle once it has some. */
  polls?: boolean;
  /** Makes work due, where the note does not. */
  make?(app, piece: { user: string; word: string; noteId: number }): Promise<unknown>;
  /** A text for each result. Of a job that uses the model, only those that come from the model. */
  results(app, user: string, words: string[]): Promise<string[]>;
}

const column = async ({ db }, query) => (await db.rows(query)).flatMap(Object.values);
const items = async ({ http }, path) => (await http('GET', `/v1/${path}`)).body.items;
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => readFileSync(join(folder, name), 'utf8'));

/** The note was written this many days ago, in a period that has closed. */
const digest = (kind, step, days) => () => ({
  step,
  make: ({ db }, { noteId }) =>
    db.run(sql`UPDATE nightloom.notes SET created_at = now() - make_interval(days => ${days}) WHERE id = ${noteId}`),
  results: async (app, user) => (await items(app, `users/${user}/digests?kind=${kind}`)).map(({ summary }) => summary),
});

const rewriting =
  (pattern, replacement) =>
  ({ db }, { noteId }) =>
    db.run(
      sql`UPDATE nightloom.notes SET body = regexp_replace(body, ${pattern}, ${replacement}) WHERE id = ${noteId}`,
    );

/** One for every job in the catalogue. Each test calls its function anew. */
export const FIXTURES: Record<string, () => Fixture | Promise<Fixture>> = {
  'graph-evolve': () => ({
    step: 'extract',
    make: rewriting('We like', 'We prefer'),
    async results({ http }, user) {
      const { edges } = (await http('GET', `/v1/users/${user}/graph`)).body;
      return edges.filter(({ relation }) => relation === 'prefers').map(({ target }) => target);
    },
  }),

  // Each note mentions an entity that a build has chosen for a summary.
  'entity-summaries': () => ({
    step: 'summarise',
    async make({ db }, { user, word, noteId }) {
      if (/Hemlock|Wolfsbane/.test(word)) return;
      await db.run(sql`
        WITH share AS (INSERT INTO nightloom.graph_notes VALUES (${noteId}, ${user}, '', '')), entity AS (
          INSERT INTO nightloom.entities (user_id, name_hash, summary_input) VALUES (${user}, md5(${word}), 'new') RETURNING id)
        INSERT INTO nightloom.entity_mentions (note_id, user_id, node, name_id, entity_id, label, kind)
        SELECT ${noteId}, ${user}, ${word}, id, id, ${word}, 'entity' FROM entity`);
    },
    results: (app, user) =>
      column(
        app,
        sql`SELECT statements::text FROM nightloom.entity_summaries JOIN nightloom.entities e ON e.id = entity_id
          WHERE user_id = ${user}`,
      ),
  }),

  'search-index': searchIndex,
  'embedding-backfill': embeddingBackfill,
  'message-index': messageIndex,

  autotag: () => ({
    step: 'tag',
    // A note that comes back to its word is tagged without the model.
    make: rewriting(' We like.*', ''),
    results: (app, user) =>
      column(
        app,
        sql`SELECT t.name FROM nightloom.notes n JOIN nightloom.note_tags ON note_id = n.id
          JOIN nightloom.tags t ON t.id = tag_id WHERE n.user_id = ${user}`,
      ),
  }),

  'title-backfill': () => ({
    step: 'ask',
    results: (app, user) =>
      column(app, sql`SELECT title FROM nightloom.shown_notes WHERE user_id = ${user} AND title IS NOT NULL`),
  }),

  'wiki-lint': () => ({
    step: 'lint',
    results: async (app, user) => (await items(app, `users/${user}/lint`)).flatMap(({ target }) => target ?? []),
  }),

  'link-suggestions': () => ({
    step: 'suggest',
    make: ({ db }, { user, word }) =>
      db.run(sql`
        INSERT INTO nightloom.notes (user_id, key, body)
        SELECT ${user}::text, ${`${word}s.md`}, '' WHERE ${word} NOT IN ('Hemlock', 'Wolfsbane')`),
    results: async (app, user) => (await items(app, `users/${user}/suggestions`)).flatMap(({ mends }) => mends ?? []),
  }),

  // Each note gets a later one in other words, and both have lain for longer than a night.
  dedupe: () => ({
    step: 'judge',
    async make({ db }, { noteId }) {
      await db.run(sql`
        INSERT INTO nightloom.notes (user_id, key, body, index_only)
        SELECT user_id, 'Again ' || key, body || ' Really.', index_only FROM nightloom.notes WHERE id = ${noteId}`);
      await drainOutbox(db);
      await db.run(sql`UPDATE nightloom.note_heads SET written_at = now() - interval '2 days'`);
    },
    results: (app, user) =>
      column(
        app,
        sql`SELECT body FROM nightloom.duplicates JOIN nightloom.notes ON id = note_id WHERE user_id = ${user}`,
      ),
  }),

  'tag-sweep': () => ({
    step: 'remove',
    make: ({ db }, { user, word }) =>
      db.run(sql`
        INSERT INTO nightloom.tags (user_id, key, name, emptied_at)
        VALUES (${user}, lower(${word}), ${word}, now() - interval '31 days')`),
    async results(app, user, words) {
      const left = await column(app, sql`SELECT name FROM nightloom.tags WHERE user_id = ${user}`);
      return words.filter((word) => !left.includes(word));
    },
  }),

  reconcile: reconcileFixture,
  'oplog-gc': oplogGcFixture,
  'table-backfill': tableBackfill,

  'daily-review': digest('daily-review', 'read-day', 3),
  'weekly-review': digest('weekly-review', 'read-week', 14),
  'daily-summary': digest('daily-summary', 'read-day', 3),
  'weekly-summary': digest('weekly-summary', 'read-week', 14),
  'monthly-summary': digest('monthly-summary', 'read-month', 45),

  rss: rssFixture,

  'digest-files'() {
    const folders = { ana: tempFolder(), mei: tempFolder() };
    return {
      step: 'write',
      async make({ db }, { user, word, noteId }) {
        const facts = { notes: 1, newNotes: 1, leftOut: { notes: 0, percent: 0 }, missingParts: [] };
        const result = {
          language: 'en',
          facts,
          topics: [],
          statements: [{ section: 'points', text: word, noteIds: [noteId] }],
        };
        await db.run(sql`
          INSERT INTO nightloom.digest_folders (user_id, folder, active) VALUES (${user}, ${folders[user]}, true) ON CONFLICT DO NOTHING`);
        await db.run(sql`
          WITH made AS (
            INSERT INTO nightloom.digests (user_id, kind, period, first_day, last_day, fingerprint, stale, result, note_count, generated_at)
            SELECT user_id, 'daily-summary', day, day, day, '', false, ${JSON.stringify(result)}, 1, now()
            FROM nightloom.notes, CAST('2026-03-01'::date + id::int AS date) day
            WHERE id = ${noteId} AND NOT index_only AND body NOT LIKE '%index_only%' RETURNING id
          )
          INSERT INTO nightloom.digest_notes SELECT id, ${noteId} FROM made`);
      },
      results: async (_, user) => filesIn(folders[user]),
    };
  },

  billing: billingFixture,
  'plugin-sync': pluginSyncFixture,
  'table-sync': tableSyncFixture,

  // The reports of the last few days, all on file, stand for every piece of work.
  'daily-report': () => ({
    step: 'file',
    make: ({ db }) =>
      db.run(sql`UPDATE nightloom.system_configs SET updated_at = now() - interval '4 days' WHERE key = 'database_id'`),
    async results(app, _, words) {
      const filed = await column(app, sql`SELECT filed FROM nightloom.reports`);
      return filed.length >= 3 && filed.every(Boolean) && filesIn(app.env.NIGHTLOOM_HOME).length === filed.length
        ? words
        : [];
    },
  }),

  'todo-reminder': todoReminderFixture,
  'vault-tasks': vaultTasksFixture,
  'scheduled-message': scheduledMessageFixture,
  'scheduled-task': scheduledTaskFixture,
  'memory-consolidation': memoryConsolidationFixture,
  blog: blogFixture,

  async 'notification-delivery'() {
    const receiver = await loopbackServer((response) => response.end());
    return {
      step: 'send',
      env: { NIGHTLOOM_ALLOW_PRIVATE_URLS: 'true' },
      async make({ db }, { user, word, noteId }) {
        const settings = { notify: { webhook_url: `${receiver.url}/${user}`, webhook_secret: newWebhookSecret() } };
        await db.run(sql`UPDATE nightloom.users SET settings = ${JSON.stringify(settings)} WHERE id = ${user}`);
        await db.transaction((tx) => notify(tx, { user, key: word, level: 'info', text: word, noteIds: [noteId] }));
      },
      // A receiver drops repeats by their id.
      async results(_, user) {
        const received = receiver.requests.filter(({ path }) => path === `/${user}`);
        return [...new Map(received.map(({ headers, body }) => [headers['webhook-id'], body])).values()];
      },
    };
  },

  // Its one result, an alert, stands for every piece of work.
  watchdog: () => ({
    step: 'check',
    make: ({ db }) => db.run(sql`ALTER TABLE nightloom.notes DISABLE TRIGGER notes_outbox_delete`),
    results: async (app, _, words) =>
      (await items(app, 'notifications')).flatMap(({ text }) => (text.includes('notes_outbox_delete') ? words : [])),
  }),
};
