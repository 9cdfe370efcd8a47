/**
 * All that export and restore cannot learn from Postgres's catalogue. test/transfer/transfer-schema.test.ts fails when a new
 * table or column belongs here and is missing.
 */

/** Tables that stay behind, and why. Every other table must lead to `users`. */
export const LEFT_BEHIND: Record<string, string> = {
  abandoned_charges: "the operator's",
  alerts: "the operator's",
  backfilled_periods: "the operator's",
  reports: "the operator's",
  migrations: 'of the installation',
  system_configs: 'of the installation',
  sessions: 'a cookie holds only where it was given',
  uptime_spans: 'of the installation',
  plans: "the operator's",
  followed_tables: "the application's table does not travel",
  comparison_requests: 'of a followed table',
  refused_rows: 'of a followed table',
  erased_users: 'of a followed table',
  model_absences: 'of the machine',
  model_paces: 'of the machine',
  model_usage: 'of the machine',
  job_runs: 'names workflows of its own Temporal',
  run_failures: 'of a run',
  ranked_items: 'of a run',
  job_states: 'names workflows of its own Temporal',
  wakeups: 'names workflows of its own Temporal',
  departures: 'names workflows of its own Temporal',
  idle_users: 'each job finds them again',
  lint_states: 'the next lint reads all notes',
  lint_notes: 'the next lint reads all notes',
  lint_links: 'the next lint reads all notes',
  change_feeds: 'a cursor holds only where it was given',
  deliveries: 'the source may still send them, and nothing is sent twice',
};

/** Conditions on the row `t`, for tables of which only some rows travel. */
export const ONLY_ROWS: Record<string, string> = {
  item_marks: `t.run_id IS NULL AND t.job <> 'notification-delivery'`,
};

/** Columns that stay behind, and why. A restored row has their default. */
export const WITHHELD: Record<string, string> = {
  'graph_states.requested_by': 'names a run',
  'graph_states.settled_seq': 'the next build reads all notes',
  'item_marks.run_id': 'names a run',
  'outbox.rescued': "would raise an alert about the source's triggers",
  'plugin_syncs.claim': 'would let a sync that began before the restore write after it',
  'sync_operations.rescued': "would raise an alert about the source's triggers",
  'user_plugins.secrets': 'only the plugin may read them',
  'vaults.editable': 'only the owner of this machine can allow edits to its files',
};

export const NOTES = 'notes.id';
export const CHANGE_LOG = 'sync_operations.seq';

/** Columns that hold an id without a foreign key, and whose id it is. */
export const LOOSE_IDS: Record<string, string> = {
  'note_heads.note_id': NOTES,
  'graph_links.target_id': NOTES,
  'user_heads.seq': CHANGE_LOG,
  'user_heads.expired_seq': CHANGE_LOG,
  'graph_states.built_seq': CHANGE_LOG,
  'graph_states.pruned_seq': CHANGE_LOG,
  'digest_surveys.seq': CHANGE_LOG,
};

/** Columns that are named like an id and hold none of this database's. */
export const NO_IDS: string[] = [];

/** Text in which `note:12` is a note. In any other column named `source`, `vault:3` is a row of `vaults`, and so on. */
export const GRAPH_NODES = ['graph_facts.source', 'graph_communities.node'];

/** JSON that holds notes' ids under `NOTE_ID_KEYS`, at any depth. */
export const NOTE_IDS_IN_JSON = [
  'digests.result',
  'digest_drafts.facts',
  'draft_readings.reading',
  'draft_readings.findings',
];
export const NOTE_ID_KEYS = ['noteId', 'noteIds', 'viaNoteId'];

/** Other text that is built from an id: whose id it is, and what the text becomes when those move by `shift`. */
export const BUILT_FROM_IDS: Record<string, [id: string, value: (shift: number) => string]> = {
  'note_heads.indexed': [
    NOTES,
    (shift) => `CASE WHEN t.indexed = t.note_id || t.content_hash THEN t.note_id + ${shift} || t.content_hash END`,
  ],
  'note_heads.named': [
    NOTES,
    (shift) => `CASE WHEN t.named = t.note_id || t.content_hash THEN t.note_id + ${shift} || t.content_hash END`,
  ],
  'feeds.folder': ['feeds.id', () => 'coalesce(t.folder, t.id::text)'],
};

/** Jobs whose items begin with the id of a row, as the keys of their notifications do after `JOB:`. */
export const JOB_IDS: Record<string, string> = {
  rss: 'feeds.id',
  'todo-reminder': 'todos.id',
  'scheduled-message': 'scheduled_messages.id',
};

const OF_DIGESTS = `t.job ~ '-(review|summary)$'`;

export const ITEM_TABLES = ['item_marks', 'item_failures'];

/** In those: the rows whose `item` or `input_hash` begins with an id. The first that fits counts. */
export const ITEM_IDS: Record<'item' | 'input_hash', [where: string, id: string][]> = {
  item: [
    [`t.job = 'dedupe' AND t.step = 'judge'`, 'text_pairs.id'],
    [`t.job = 'reconcile' AND t.step = 'judge'`, 'statement_pairs.id'],
    ...Object.entries(JOB_IDS).map(([job, id]): [string, string] => [`t.job = '${job}'`, id]),
    [`t.job = 'entity-summaries'`, 'entities.id'],
    [`t.job = 'scheduled-task'`, 'tasks.id'],
    [`t.job = 'digest-files' AND t.step = 'write'`, 'digests.id'],
    ['t.item = t.note_id::text', NOTES],
  ],
  input_hash: [
    [`t.job = 'wiki-lint'`, CHANGE_LOG],
    [`${OF_DIGESTS} AND t.step ~ '^(draft-|tell$)'`, 'digests.id'],
    [`${OF_DIGESTS} AND t.step ~ '^read-'`, 'draft_readings.id'],
  ],
};
