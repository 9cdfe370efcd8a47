import { lock, type Queryable, sql, table } from '../../platform/db/database.ts';
import { originalsOf, type Relative } from './originals.ts';
import { sameTexts } from './pairs-store.ts';
import { notesToRead } from './texts-store.ts';

/** The notes whose text another note has too, or that the model found the same as some text. No other can be marked. */
const RELATIVES = sql`(
  SELECT c.user_id, c.note_id, c.version, c.hash, hashtextextended(c.version, c.note_id) AS print
  FROM (
    SELECT user_id, hash FROM nightloom.note_texts WHERE hash IS NOT NULL GROUP BY 1, 2 HAVING count(*) > 1
    UNION SELECT user_id, unnest(ARRAY[one_hash, other_hash]) FROM nightloom.text_verdicts WHERE same
  ) related
  JOIN nightloom.comparable_notes c USING (user_id, hash))`;

/** The round makes it a new item even if the notes come back to a state that they were in before. */
export const USERS_TO_MERGE = sql`
  SELECT u.id AS user_id, u.id AS item, coalesce(s.round, 0) || ' ' || coalesce(r.fingerprint, 0) AS input_hash
  FROM nightloom.users u
  LEFT JOIN (SELECT user_id, sum(print) AS fingerprint FROM ${RELATIVES} one GROUP BY 1) r ON r.user_id = u.id
  LEFT JOIN nightloom.dedupe_states s ON s.user_id = u.id
  WHERE coalesce(r.fingerprint, 0) <> coalesce(s.fingerprint, 0)`;

export const USERS_TO_PREVIEW = sql`
  SELECT user_id, user_id AS item FROM (${USERS_TO_MERGE}) merged
  UNION SELECT user_id, user_id FROM (${notesToRead(null)}) unread`;

/** Until the transaction ends, nobody else changes this user's marks. */
export function holdMarks(tx: Queryable, user: string): Promise<void> {
  return lock(tx, `duplicates:${user}`);
}

/** Each note whose mark changed is touched, as by `touchNote`, and one that is freed looks for its like again. */
async function follow(tx: Queryable, marked: number[], lifted: number[]): Promise<void> {
  await tx.run(sql`
    WITH touched AS (
      UPDATE nightloom.notes SET revision = revision + 1 WHERE id = ANY (${[...marked, ...lifted]})
    ), unlisted AS (
      DELETE FROM nightloom.note_keywords WHERE note_id = ANY (${marked})
    ), freed AS (
      UPDATE nightloom.note_texts SET look = DEFAULT, read_at = now() WHERE note_id = ANY (${lifted}) RETURNING *
    )
    INSERT INTO nightloom.note_keywords SELECT user_id, unnest(keywords), note_id FROM freed ON CONFLICT DO NOTHING`);
}

/** Makes all of a user's marks what the texts and the verdicts say. */
export async function settleMarks(tx: Queryable, user: string): Promise<{ marked: number; lifted: number }> {
  await holdMarks(tx, user);
  const notes = await tx.rows<Relative & { version: string; print: string }>(sql`
    SELECT r.note_id AS id, r.hash, r.version, r.print::text FROM ${RELATIVES} r JOIN nightloom.notes n ON n.id = r.note_id
    WHERE r.user_id = ${user} ORDER BY n.created_at, n.id`);
  const originals = originalsOf(notes, await sameTexts(tx, user));
  const byId = new Map(notes.map((note) => [note.id, note]));
  const wanted = [...originals].map(([note_id, original_id]) => {
    const [note, original] = [byId.get(note_id), byId.get(original_id)];
    const equal = note?.hash === original?.hash;
    return { note_id, original_id, version: note?.version, original_version: original?.version, equal };
  });

  const { marked, lifted } = await tx.one<{ marked: number[]; lifted: number[] }>(sql`
    WITH wanted AS ${table(wanted, 'note_id bigint, original_id bigint, version text, original_version text, equal bool')},
    lifted AS (
      DELETE FROM nightloom.duplicate_marks
      WHERE note_id IN (SELECT note_id FROM nightloom.duplicate_marks WHERE user_id = ${user} EXCEPT SELECT note_id FROM wanted)
      RETURNING note_id
    ), marked AS (
      INSERT INTO nightloom.duplicate_marks (user_id, note_id, original_id, version, original_version, equal)
      SELECT ${user}::text, * FROM wanted
      EXCEPT SELECT user_id, note_id, original_id, version, original_version, equal
      FROM nightloom.duplicate_marks WHERE user_id = ${user}
      ON CONFLICT (note_id) DO UPDATE SET original_id = excluded.original_id, version = excluded.version,
        original_version = excluded.original_version, equal = excluded.equal, marked_at = now()
      RETURNING note_id
    )
    SELECT to_jsonb(ARRAY(SELECT note_id FROM marked)) AS marked, to_jsonb(ARRAY(SELECT note_id FROM lifted)) AS lifted`);

  await follow(tx, marked, lifted);
  const fingerprint = notes.reduce((sum, { print }) => sum + BigInt(print), 0n);
  await tx.run(sql`
    INSERT INTO nightloom.dedupe_states AS s (user_id, fingerprint) VALUES (${user}, ${String(fingerprint)})
    ON CONFLICT (user_id) DO UPDATE SET fingerprint = excluded.fingerprint, round = s.round + 1`);
  return { marked: marked.length, lifted: lifted.length };
}

/** Lifts one mark, for a note that is now kept. The caller holds the marks. */
export async function liftMark(tx: Queryable, user: string, noteId: number): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.duplicate_marks WHERE note_id = ${noteId}`);
  await follow(tx, [], [noteId]);
  // The marks no longer follow from the recorded state, even if the note is released before the next run.
  await tx.run(sql`UPDATE nightloom.dedupe_states SET fingerprint = fingerprint + 1 WHERE user_id = ${user}`);
}

export interface Foreseen {
  id: number;
  key: string;
  /** Null when the note is blank or has not been read as it is now. */
  hash: string | null;
  /** The original that it has now. */
  originalId: number | null;
}

/** For a dry run: every note of a user's that a mark might join, oldest first. */
export function listMarkable(db: Queryable, user: string): Promise<Foreseen[]> {
  return db.rows(sql`
    SELECT n.id, n.key, c.hash, d.original_id AS "originalId" FROM nightloom.eligible_notes n
    LEFT JOIN nightloom.comparable_notes c ON c.note_id = n.id
    LEFT JOIN nightloom.duplicates d ON d.note_id = n.id
    WHERE n.user_id = ${user} AND NOT EXISTS (SELECT FROM nightloom.kept_notes k WHERE k.note_id = n.id)
    ORDER BY n.created_at, n.id`);
}

export async function templateHashes(db: Queryable, user: string): Promise<string[]> {
  const rows = await db.rows<{ hash: string }>(sql`
    SELECT hash FROM nightloom.note_texts JOIN nightloom.note_versions USING (note_id, version)
    WHERE user_id = ${user} AND template AND hash IS NOT NULL`);
  return rows.map(({ hash }) => hash);
}
