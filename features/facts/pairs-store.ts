import { type Queryable, sql, table } from '../../platform/db/database.ts';
import type { Citation } from '../../platform/db/notes.ts';
import { IS_OWN, sinceFor } from './statements-store.ts';

export interface Replacement extends Citation {
  id: number;
  valid_from: Date;
  valid_to: Date;
  by: Citation;
  marked_at: Date;
}

export interface Nominee {
  earlier_id: number;
  later_id: number;
  markable: boolean;
}

/** A verdict stays. Any other pair of these statements that is not nominated again goes. */
export async function savePairs(tx: Queryable, user: string, laterIds: number[], nominees: Nominee[]): Promise<number> {
  const given = table(nominees, 'earlier_id bigint, later_id bigint, markable bool');
  await tx.run(sql`
    DELETE FROM nightloom.statement_pairs WHERE later_id = ANY (${laterIds}) AND conflicting IS NULL
      AND (earlier_id, later_id, markable) NOT IN (SELECT * FROM ${given} g)`);
  return tx.run(sql`
    INSERT INTO nightloom.statement_pairs (user_id, earlier_id, later_id, markable)
    SELECT ${user}, g.* FROM ${given} g
    WHERE (SELECT count(*) FROM nightloom.statements WHERE id IN (earlier_id, later_id)) = 2 ON CONFLICT DO NOTHING`);
}

/** A statement that is already replaced costs no further call, unless that mark lifts. */
export const pairsToJudge = (startedAt: Date | undefined) => sql`
  SELECT user_id, id AS item, coalesce(by_note_id, note_id) AS note_id, earlier_hash || later_hash AS input_hash,
    ${sinceFor(sql`nominated_at`, startedAt)} AS since, valid_to AS dated, valid_to > now() - interval '1 day' AS fresh
  FROM nightloom.standing_pairs p
  WHERE markable AND conflicting IS NULL AND (ordered OR level) AND NOT undone
    AND NOT EXISTS (SELECT FROM nightloom.replacements r WHERE r.earlier_id = p.earlier_id AND r.valid_to <= p.valid_to OFFSET 0)`;

export function readPair(db: Queryable, id: number) {
  return db.first<{ quote: string; by_quote: string; ordered: boolean }>(sql`
    SELECT quote, by_quote, ordered FROM nightloom.standing_pairs WHERE id = ${id}`);
}

export async function recordVerdict(tx: Queryable, id: number, conflicting: boolean, model: string): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.statement_pairs SET (conflicting, model, judged_at) = (${conflicting}, ${model}, now()) WHERE id = ${id}`);
}

type Row = Omit<Replacement, keyof Citation> & { citation: Citation };
const AS_ROW = sql`r.id, r.citation, r.valid_from, r.valid_to, r.by, r.marked_at`;
const flattened = ({ citation, ...mark }: Row): Replacement => ({ ...mark, ...citation });

export interface ReplacementFilter {
  /** The key of the earlier note. */
  note?: string | undefined;
  /** Marked at or after this. */
  since?: Date | undefined;
}

/** The newest pair first. */
export async function listReplacements(
  db: Queryable,
  user: string,
  { note, since }: ReplacementFilter,
  beforeId: number | undefined,
  limit: number,
) {
  const rows = await db.rows<Row>(sql`
    SELECT ${AS_ROW} FROM nightloom.replacements r
    WHERE user_id = ${user} AND ${note === undefined ? sql`true` : sql`note = ${note}`}
      AND marked_at >= ${since ?? '-infinity'}::timestamptz AND ${beforeId === undefined ? sql`true` : sql`id < ${beforeId}`}
    ORDER BY id DESC LIMIT ${limit}`);
  return rows.map(flattened);
}

/** For each quote, the first mark on a sentence that it holds or lies in. Undefined for one that still holds. */
export async function findReplacements(db: Queryable, user: string, quotes: { note: string; quote: string }[]) {
  if (quotes.length === 0) return [];
  const given = table(
    quotes.map(({ note, quote }, turn) => ({ note, quote, turn })),
    'note text, quote text, turn int',
  );
  const rows = await db.rows<Row & { turn: number }>(sql`
    SELECT g.turn, found.* FROM ${given} g JOIN nightloom.notes n ON n.user_id = ${user} AND n.key = g.note, LATERAL (
      SELECT ${AS_ROW} FROM nightloom.statements s JOIN nightloom.replacements r ON r.earlier_id = s.id
      WHERE s.note_id = n.id AND g.quote <> '' AND (strpos(s.quote, g.quote) > 0 OR strpos(g.quote, s.quote) > 0)
      ORDER BY r.valid_to, r.id LIMIT 1) found`);
  const byTurn = new Map(rows.map(({ turn, ...row }) => [turn, flattened(row)]));
  return quotes.map((_, turn) => byTurn.get(turn));
}

/** False when the user has no such mark. It may be repeated. */
export async function undoReplacement(db: Queryable, user: string, id: number, undone: boolean): Promise<boolean> {
  const change = undone
    ? sql`INSERT INTO nightloom.undone_replacements TABLE mark ON CONFLICT DO NOTHING`
    : sql`DELETE FROM nightloom.undone_replacements WHERE (user_id, earlier_hash, later_hash) IN (TABLE mark)`;
  const found = await db.first(sql`
    WITH mark AS (
      SELECT user_id, earlier_hash, later_hash FROM nightloom.standing_pairs WHERE user_id = ${user} AND id = ${id} AND conflicting
    ), changed AS (${change})
    SELECT FROM mark`);
  return found !== undefined;
}

/** A statement and a later one that takes, or may take, its place. */
export interface Succession {
  earlier: Citation;
  later: Citation;
  earlierId: number | null;
  laterId: number | null;
  from: Date;
  to: Date;
  /**
   * `likely`: the model has yet to judge. `guessed`: the wording is too weak to ask it. `close`: the later leads, and both
   * may hold, since they only match equally well or the model said no. `cleared`: a person said that both hold.
   */
  state: 'marked' | 'likely' | 'guessed' | 'close' | 'cleared';
}

const MOST_SUCCESSIONS = 500;

/** Every pair, in its order, that leads to or on from these notes or conversations, through any number of changes. */
export function readSuccessions(
  db: Queryable,
  user: string,
  noteIds: number[],
  conversations: string[] = [],
): Promise<Succession[]> {
  return db.rows(sql`
    WITH RECURSIVE given AS (
      SELECT id FROM nightloom.statements WHERE note_id = ANY (${noteIds})
      UNION ALL SELECT s.id FROM nightloom.conversations c JOIN nightloom.statements s ON s.conversation_id = c.id
      WHERE c.user_id = ${user} AND c.key = ANY (${conversations})
    ), onward AS (
      SELECT p.id, p.later_id FROM given JOIN nightloom.statement_pairs p ON p.earlier_id = given.id
      UNION SELECT p.id, p.later_id FROM onward JOIN nightloom.statement_pairs p ON p.earlier_id = onward.later_id
    ), back AS (
      SELECT p.id, p.earlier_id FROM given JOIN nightloom.statement_pairs p ON p.later_id = given.id
      UNION SELECT p.id, p.earlier_id FROM back JOIN nightloom.statement_pairs p ON p.later_id = back.earlier_id
    )
    SELECT citation AS earlier, by AS later, note_id AS "earlierId", by_note_id AS "laterId", valid_from AS "from", valid_to AS "to",
      CASE WHEN undone THEN 'cleared' WHEN conflicting THEN 'marked' WHEN NOT conflicting THEN 'close'
        WHEN markable THEN 'likely' ELSE 'guessed' END AS state
    FROM nightloom.standing_pairs WHERE ordered AND id = ANY (ARRAY(
      (SELECT id FROM onward LIMIT ${MOST_SUCCESSIONS}) UNION (SELECT id FROM back LIMIT ${MOST_SUCCESSIONS})))`);
}

const SHORT_BYTES = 400;

export interface ShortNote {
  id: number;
  key: string;
  quote: string;
  project: string | null;
  importance: number;
  topic: string | null;
  saidAt: Date;
}

/** Those of these notes that are one short line, and so say one thing. */
export function readShortNotes(db: Queryable, user: string, ids: number[]): Promise<ShortNote[]> {
  return db.rows(sql`
    SELECT n.id, n.key, btrim(n.body, E' \\r\\n') AS quote, n.project, n.importance,
      coalesce(n.title, CASE WHEN n.named OR n.source <> 'api' THEN n.key END) AS topic,
      CASE WHEN n.source = 'api' THEN n.updated_at ELSE date_trunc('hour', n.created_at) END AS "saidAt"
    FROM nightloom.notes n
    WHERE n.id = ANY (${ids}) AND n.user_id = ${user} AND NOT n.index_only AND ${IS_OWN}
      AND CASE WHEN octet_length(n.body) <= ${SHORT_BYTES} THEN strpos(btrim(n.body, E' \\r\\n'), E'\\n') = 0 END`);
}
