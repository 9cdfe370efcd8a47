import { type Queryable, type Sql, sql, table } from '../../platform/db/database.ts';
import type { Statement } from './statements.ts';

/** Raise this when the same text would give other statements, so that everything is read again. */
export const READING_VERSION = 1;
/** Of a longer note, only this many chunks are read, from its end. */
const MOST_CHUNKS = 100;
const BRIEF_BYTES = 1000;
const MESSAGES_AT_ONCE = 50;
const LONGEST_MESSAGE = 20_000;
/** No look-up reads further, so a comparison costs the same however many statements share a word. */
const [MOST_SHARING, SHORTLIST] = [300, 40];

/** What others wrote says nothing of what holds for the user. */
export const IS_OWN = sql`split_part(n.source, ':', 1) NOT IN ('feed', 'plugin') AND NOT nightloom.is_template(n.key)`;

const keysFor = (user: string, keys: Sql) =>
  sql`ARRAY(SELECT hashtextextended(${user} || ' ' || key, 0) FROM unnest(${keys}) key)`;

/** One that has become `index_only` is due too, and loses its statements. */
export const NOTES_TO_READ = sql`
  SELECT n.user_id, n.id AS item, n.id AS note_id, n.written_at AS since, n.updated_at AS dated, n.fresh,
    concat_ws(' ', ${READING_VERSION}::int, n.body_hash, n.index_only, extract(epoch FROM n.created_at), extract(epoch FROM n.updated_at)) AS input_hash
  FROM nightloom.shown_notes n
  WHERE n.parsed AND ${IS_OWN} AND (NOT n.index_only OR EXISTS (SELECT FROM nightloom.statements WHERE note_id = n.id OFFSET 0))`;

/** A note's chunks hold its prose, without front matter, comments and code. Its line ends are put back, for quoting. */
export async function readProse(db: Queryable, noteId: number): Promise<string> {
  const chunks = await db.rows<{ text: string }>(sql`
    SELECT CASE WHEN strpos(left(n.body, 5000), E'\\r\\n') > 0 THEN regexp_replace(c.text, E'\\r?\\n', E'\\r\\n', 'g') ELSE c.text END AS text
    FROM nightloom.note_chunks c JOIN nightloom.eligible_notes n ON n.id = c.note_id AND n.body_hash = c.body_hash
    WHERE c.note_id = ${noteId} ORDER BY c.position DESC LIMIT ${MOST_CHUNKS}`);
  return chunks
    .reverse()
    .map(({ text }) => text)
    .join('\n\n');
}

const givenStatements = (statements: Statement[]) =>
  table(statements, 'quote text, announces bool, keys text[], position int');

/** Statements that arrive with an old date may be what those already compared replace. */
async function reopenLater(tx: Queryable, user: string, ids: number[]): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.statements SET owed_at = clock_timestamp() WHERE id = ANY (ARRAY(
      SELECT DISTINCT later.id FROM nightloom.statements s, LATERAL (
        SELECT id FROM (
          SELECT id, keys FROM nightloom.statements
          WHERE keys && s.keys AND user_id = ${user} AND owed_at IS NULL AND said_at >= s.said_at - interval '1 minute' LIMIT ${MOST_SHARING}) sharing
        ORDER BY (SELECT count(*) FROM unnest(keys) key WHERE key = ANY (s.keys)) DESC LIMIT ${SHORTLIST}) later
      WHERE s.id = ANY (${ids}) AND EXISTS (
        SELECT FROM nightloom.statements WHERE user_id = ${user} AND owed_at IS NULL AND said_at >= s.said_at - interval '1 minute')))`);
}

/**
 * A line keeps the date on which it came: the note's own, or that of the edit that added it. A memory is said as a
 * whole, so it is as new as its last saying.
 */
export async function saveNoteStatements(
  tx: Queryable,
  user: string,
  noteId: number,
  statements: Statement[],
): Promise<number> {
  const saved = await tx.rows<{ id: number }>(sql`
    WITH note AS (
      SELECT n.*, source = 'api' AND (named OR ${statements.length === 1}) AS is_memory,
        EXISTS (SELECT FROM nightloom.item_marks
          WHERE job = 'reconcile' AND step = 'read-notes' AND owner = n.user_id AND item = n.id::text) AS was_read
      FROM nightloom.notes n WHERE id = ${noteId}
    ), gone AS (
      DELETE FROM nightloom.statements WHERE note_id = ${noteId} AND quote <> ALL (${statements.map(({ quote }) => quote)}::text[])
    )
    INSERT INTO nightloom.statements AS s (user_id, note_id, quote, said_at, added, announces, keys)
    SELECT n.user_id, n.id, g.quote,
      CASE WHEN n.is_memory OR (old.id IS NULL AND n.was_read) THEN n.updated_at WHEN old.added THEN old.said_at ELSE n.created_at END,
      coalesce(old.added, n.was_read), g.announces, ${keysFor(user, sql`g.keys`)}
    FROM note n CROSS JOIN ${givenStatements(statements)} g
    LEFT JOIN nightloom.statements old ON old.note_id = n.id AND old.hash = md5(g.quote)
    ON CONFLICT (note_id, hash) DO UPDATE SET
      (said_at, announces, keys, owed_at) = (excluded.said_at, excluded.announces, excluded.keys, excluded.owed_at)
    WHERE s.owed_at IS NOT NULL OR (s.said_at, s.announces, s.keys) <> (excluded.said_at, excluded.announces, excluded.keys)
    RETURNING id`);
  if (saved.length > 0)
    await reopenLater(
      tx,
      user,
      saved.map(({ id }) => id),
    );
  return saved.length;
}

/** An item is a run of messages, and is due again as it fills. Messages never change. */
export const MESSAGES_TO_READ = sql`
  SELECT c.user_id, c.id || ':' || first AS item, least(c.length, first + ${MESSAGES_AT_ONCE - 1}) AS input_hash, c.updated_at AS since
  FROM nightloom.conversations c, generate_series(1, c.length, ${MESSAGES_AT_ONCE}::int) first`;

/** Only what the user said: an assistant's word is no source. */
export function readMessages(db: Queryable, conversation: string, first: number) {
  return db.rows<{ position: number; content: string }>(sql`
    SELECT position, left(content, ${LONGEST_MESSAGE}) AS content FROM nightloom.conversation_messages m
    WHERE conversation_id = ${conversation} AND role = 'user' AND position >= ${first} AND position < ${first + MESSAGES_AT_ONCE}
      AND NOT EXISTS (SELECT FROM nightloom.statements WHERE conversation_id = m.conversation_id AND position = m.position)`);
}

/** Messages of one append share their time, so their positions part them. */
export function saveMessageStatements(
  tx: Queryable,
  user: string,
  conversation: string,
  statements: (Statement & { position: number })[],
) {
  return tx.run(sql`
    INSERT INTO nightloom.statements (user_id, conversation_id, position, quote, said_at, added, announces, keys)
    SELECT ${user}, m.conversation_id, m.position, g.quote, m.created_at + m.position * interval '1 microsecond', false,
      g.announces, ${keysFor(user, sql`g.keys`)}
    FROM ${givenStatements(statements)} g
    JOIN nightloom.conversation_messages m ON m.conversation_id = ${conversation} AND m.position = g.position
    WHERE NOT EXISTS (SELECT FROM nightloom.statements WHERE conversation_id = m.conversation_id AND position = m.position)`);
}

const ORIGIN = sql`coalesce(note_id::text, conversation_id || ':' || position)`;

/** A run leaves what came after its start to the next, and that must not befall the work of its own earlier steps. */
export const sinceFor = (time: Sql, startedAt: Date | undefined) =>
  sql`least(${time}, ${startedAt ?? null}::timestamptz)`;

/** An item is a note or a message. `basis` is whatever else a comparison depends on. */
export const statementsToCompare = (basis: string, startedAt: Date | undefined) => sql`
  SELECT user_id, ${ORIGIN} AS item, note_id, concat_ws(' ', ${basis}::text, count(*), extract(epoch FROM max(owed_at))) AS input_hash,
    ${sinceFor(sql`min(owed_at)`, startedAt)} AS since, max(said_at) AS dated
  FROM nightloom.statements WHERE owed_at IS NOT NULL GROUP BY 1, 2, 3`;

export interface Standing {
  id: number;
  quote: string;
  topic: string | null;
  saidAt: Date;
  embedding: number[] | null;
  /** It stands in a message or a short note, and not in the flow of a long text. */
  isBrief: boolean;
}

const STANDING = sql`s.id, s.quote, s.topic, s.said_at AS "saidAt", s.embedding,
  coalesce((SELECT octet_length(body) FROM nightloom.notes WHERE id = s.note_id), 0) <= ${BRIEF_BYTES} AS "isBrief"`;

export function readOwed(db: Queryable, user: string, origin: string): Promise<Standing[]> {
  const [noteId, position] = origin.split(':');
  const isOf = position ? sql`conversation_id = ${noteId} AND position = ${position}` : sql`note_id = ${noteId}`;
  return db.rows(
    sql`SELECT ${STANDING} FROM nightloom.standing_statements s WHERE user_id = ${user} AND ${isOf} AND owed_at IS NOT NULL`,
  );
}

/**
 * For each statement, those of the same project, and no later than it, that share the most telling of the keys that it
 * seeks. Lines that were written together do not replace each other.
 */
export function shortlistsFor(db: Queryable, user: string, seekers: { id: number; sought: string[] }[]) {
  return db.rows<Standing & { laterId: number }>(sql`
    SELECT seeker.id AS "laterId", ${STANDING} FROM ${table(seekers, 'id bigint, sought text[]')} seeker, LATERAL (
      SELECT other.id FROM nightloom.statements g, unnest(${keysFor(user, sql`seeker.sought`)}) sought_key, LATERAL (
        SELECT id, said_at, count(*) OVER () AS holders FROM (
          SELECT id, said_at FROM (SELECT * FROM nightloom.statements WHERE keys @> ARRAY[sought_key] OFFSET 0) holding
          WHERE user_id = g.user_id AND id <> g.id AND said_at <= g.said_at + interval '1 minute'
            AND (note_id = g.note_id AND said_at >= g.said_at OR conversation_id = g.conversation_id AND position = g.position) IS NOT TRUE
          LIMIT ${MOST_SHARING}) some_holding) other
      WHERE g.id = seeker.id
      GROUP BY other.id, other.said_at ORDER BY sum(1 / ln(1 + holders)) DESC, other.said_at DESC LIMIT ${SHORTLIST}
    ) sharing,
      LATERAL (SELECT * FROM nightloom.standing_statements WHERE id = seeker.id OFFSET 0) g,
      LATERAL (SELECT * FROM nightloom.standing_statements WHERE id = sharing.id OFFSET 0) s
    WHERE s.project IS NOT DISTINCT FROM g.project
      AND (s.said_at < g.said_at OR g.announces AND NOT s.announces AND (s.said_at = g.said_at OR s.source <> 'api' AND g.source <> 'api')
        OR s.said_at = g.said_at AND s.announces = g.announces AND s.id < g.id)`);
}

export async function saveEmbeddings(tx: Queryable, embedded: Pick<Standing, 'id' | 'embedding'>[]): Promise<void> {
  if (embedded.length === 0) return;
  await tx.run(sql`
    UPDATE nightloom.statements s SET embedding = g.embedding FROM ${table(embedded, 'id bigint, embedding real[]')} g WHERE s.id = g.id`);
}

export async function markCompared(tx: Queryable, ids: number[]): Promise<void> {
  await tx.run(sql`UPDATE nightloom.statements SET owed_at = NULL WHERE id = ANY (${ids})`);
}
