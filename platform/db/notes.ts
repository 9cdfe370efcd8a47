import { type Queryable, raw, sql, table } from './database.ts';

/** The source of the notes that come by HTTP or plain SQL. */
export const API_SOURCE = 'api';

/** A JSON object of the writer's own. */
export type Metadata = Record<string, unknown>;

/** What is left out stays as it is stored, and null clears. */
export interface NoteInput {
  key: string;
  body: string;
  title?: string | null | undefined;
  tags?: string[] | null | undefined;
  index_only?: boolean | null | undefined;
  project?: string | null | undefined;
  importance?: number | null | undefined;
  metadata?: Metadata | null | undefined;
  created_at?: Date | null | undefined;
  updated_at?: Date | null | undefined;
}

/** Where a quote stands: in a note, or in a message. */
export interface Citation {
  note: string | null;
  quote: string;
  conversation?: string | undefined;
  position?: number | undefined;
}

export interface ReplacedSentence {
  id: number;
  quote: string;
  /** ISO 8601. */
  valid_to: string;
  by: Citation;
}

export interface ShownNote {
  key: string;
  body: string;
  title: string | null;
  tags: { name: string; source: 'user' | 'auto' }[];
  index_only: boolean;
  project: string | null;
  source: string;
  created_at: Date;
  updated_at: Date;
  is_duplicate: boolean;
  duplicate_of: string | null;
  superseded_by: string | null;
  replaced: ReplacedSentence[];
  importance: number;
  metadata: Metadata | null;
}

export interface HeldNote {
  id: number;
  key: string;
  source: string;
  hasAutoTags: boolean;
}

const IS_PAIRED = sql`EXISTS (
  SELECT FROM nightloom.statements st JOIN nightloom.statement_pairs sp ON sp.earlier_id = st.id
  WHERE st.note_id = n.id AND sp.conflicting OFFSET 0)`;

/** Of the note `n`. What dedupe adds to importance is counted from the marks that hold, so no run can add it twice. */
export const JUDGEMENTS = sql`EXISTS (SELECT FROM nightloom.duplicates WHERE note_id = n.id) AS is_duplicate,
  (SELECT o.key FROM nightloom.duplicates d JOIN nightloom.notes o ON o.id = d.original_id
    WHERE d.note_id = n.id) AS duplicate_of,
  CASE WHEN ${IS_PAIRED} THEN nightloom.superseded_by(n.id) END AS superseded_by,
  CASE WHEN ${IS_PAIRED} THEN nightloom.replaced_in(n.id) ELSE '[]' END AS replaced,
  n.importance + (SELECT count(*) FROM nightloom.duplicates WHERE original_id = n.id) AS importance`;

const OPTIONAL = ['title', 'tags', 'index_only', 'project', 'importance', 'metadata'] as const;
const FIELDS = ['body', ...OPTIONAL];
const CONTENT = raw(FIELDS.join());

/** Metadata travels and is compared as text: jsonb would reorder its keys, and json has no equality. */
const stored = (field: string) => (field === 'metadata' ? 'n.metadata::text' : `n.${field}`);
const typed = (field: string, value = field) => (field === 'metadata' ? `(${value})::json` : value);

function contentOf(notes: NoteInput[]) {
  const rows = notes.map((note) => ({
    ...note,
    tags: note.tags?.length ? note.tags : null,
    index_only: note.index_only ?? false,
    importance: note.importance ?? 0,
    metadata: note.metadata ? JSON.stringify(note.metadata) : null,
    kept: OPTIONAL.filter((field) => note[field] === undefined),
  }));
  return table(
    rows,
    `key text, body text, title text, tags text[], index_only bool, project text, importance int,
      metadata text, created_at timestamptz, updated_at timestamptz, kept text[]`,
  );
}

/** Adds the notes that are new and returns their keys. The others are locked, so that none can go meanwhile. */
export async function addNotes(tx: Queryable, user: string, notes: NoteInput[]): Promise<string[]> {
  const added = await tx.rows<{ key: string }>(sql`
    INSERT INTO nightloom.notes AS n (user_id, key, ${CONTENT}, created_at, updated_at)
    SELECT ${user}, key, ${raw(FIELDS.map((field) => typed(field)).join())},
      coalesce(created_at, least(updated_at, now())), coalesce(updated_at, created_at, now())
    FROM ${contentOf(notes)} g ORDER BY key
    ON CONFLICT (user_id, key) DO UPDATE SET revision = n.revision WHERE false RETURNING key`);
  return added.map(({ key }) => key);
}

export function holdNotesAt(tx: Queryable, user: string, keys: string[]): Promise<HeldNote[]> {
  return tx.rows(sql`
    SELECT id, key, source,
      EXISTS (SELECT FROM nightloom.note_tags t WHERE t.note_id = n.id AND t.source = 'auto') AS "hasAutoTags"
    FROM nightloom.notes n WHERE user_id = ${user} AND key = ANY (${keys}) ORDER BY key FOR NO KEY UPDATE`);
}

/** Writes only the notes that differ, and returns their keys. */
export async function changeNotes(tx: Queryable, user: string, notes: NoteInput[]): Promise<string[]> {
  const wanted = (field: string) => `CASE WHEN '${field}' = ANY (kept) THEN ${stored(field)} ELSE g.${field} END`;
  const each = (value: (field: string) => string) => raw(FIELDS.map(value).join());
  const changed = await tx.rows<{ key: string }>(sql`
    UPDATE nightloom.notes n SET (${CONTENT}) = (${each((field) => typed(field, wanted(field)))})
    FROM ${contentOf(notes)} g
    WHERE n.user_id = ${user} AND n.key = g.key AND (${each(stored)}) IS DISTINCT FROM (${each(wanted)})
    RETURNING n.key`);
  return changed.map(({ key }) => key);
}

/** Apart from `changeNotes`, where the trigger would stamp a new body over a date that is given again. */
export async function redateNotes(tx: Queryable, user: string, notes: NoteInput[]): Promise<string[]> {
  const dates = notes
    .filter((note) => note.created_at || note.updated_at)
    .map(({ key, created_at, updated_at }) => ({ key, created_at, updated_at }));
  if (dates.length === 0) return [];
  const wanted = sql`coalesce(g.created_at, n.created_at), coalesce(g.updated_at, n.updated_at)`;
  const changed = await tx.rows<{ key: string }>(sql`
    UPDATE nightloom.notes n SET (created_at, updated_at) = (${wanted})
    FROM ${table(dates, 'key text, created_at timestamptz, updated_at timestamptz')} g
    WHERE n.user_id = ${user} AND n.key = g.key AND (n.created_at, n.updated_at) <> (${wanted}) RETURNING n.key`);
  return changed.map(({ key }) => key);
}

export async function removeNote(tx: Queryable, id: number): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.notes WHERE id = ${id}`);
}

export function readNotes(db: Queryable, user: string, keys: string[]): Promise<ShownNote[]> {
  return db.rows(sql`
    SELECT key, s.body, s.title, s.index_only, n.project, n.metadata, n.source, n.created_at, n.updated_at, ${JUDGEMENTS},
      ARRAY(SELECT jsonb_build_object('name', t.name, 'source', nt.source)
        FROM nightloom.note_tags nt JOIN nightloom.tags t ON t.id = nt.tag_id
        WHERE nt.note_id = n.id ORDER BY nt.source DESC, t.key) AS tags
    FROM nightloom.shown_notes s JOIN nightloom.notes n USING (user_id, key)
    WHERE user_id = ${user} AND key = ANY (${keys}) ORDER BY key`);
}

export function listNoteSizes(db: Queryable, user: string, after: string, limit: number) {
  return db.rows<{ key: string; bytes: number }>(sql`
    SELECT key, octet_length(body) AS bytes FROM nightloom.notes
    WHERE user_id = ${user} AND key > ${after} ORDER BY key LIMIT ${limit}`);
}

/** Notes whose front matter is not known yet. */
export async function unparsedNoteIds(db: Queryable, user: string): Promise<Set<number>> {
  const rows = await db.rows<{ id: number }>(sql`
    SELECT id FROM nightloom.shown_notes WHERE user_id = ${user} AND NOT parsed`);
  return new Set(rows.map(({ id }) => id));
}

/** Keeps a note as it is until the transaction ends. */
export async function holdNote(tx: Queryable, id: number): Promise<void> {
  await tx.run(sql`SELECT FROM nightloom.notes WHERE id = ${id} FOR NO KEY UPDATE`);
}

/** For a job that changed what readers see of a note: it wakes the other jobs as any write does. */
export async function touchNote(tx: Queryable, id: number): Promise<void> {
  await tx.run(sql`UPDATE nightloom.notes SET revision = revision + 1 WHERE id = ${id}`);
}

export async function readEditTimes(db: Queryable, user: string, keys: string[]): Promise<Map<string, Date>> {
  const rows = await db.rows<{ key: string; updated_at: Date }>(sql`
    SELECT key, updated_at FROM nightloom.notes WHERE user_id = ${user} AND key = ANY (${keys})`);
  return new Map(rows.map(({ key, updated_at }) => [key, updated_at]));
}
