import { join } from 'node:path';
import { Hopeless } from '../../workflows/rules/retry.ts';
import { MAX_KEY_BYTES, MAX_NOTE_BYTES } from '../markdown/note-limits.ts';
import { COMPARED_CHARACTERS, predecessorAmong } from '../text/resemblance.ts';
import { lock, type Queryable, sql, table } from './database.ts';
import { API_SOURCE } from './notes.ts';

/** Something that writes notes for a user. `source` is `<kind>:<id>`, such as `feed:3`. */
export interface Source {
  user: string;
  source: string;
}

export interface SourceNote {
  key: string;
  body: string;
  title?: string | null | undefined;
  tags?: string[] | null | undefined;
  indexOnly?: boolean | undefined;
  /** Left out, a new note is dated now and an old one keeps its date. */
  createdAt?: Date | null | undefined;
  updatedAt?: Date | null | undefined;
}

/**
 * The last four write nothing: the user `deleted` the note or `edited` its body, another source has `taken` the key,
 * or the note is `refused` because its body or its key is past the limits of platform/markdown/note-limits.ts.
 */
export type PutOutcome = 'created' | 'updated' | 'unchanged' | 'deleted' | 'edited' | 'taken' | 'refused';

/** JSON can spell a NUL and half a character, and Postgres takes neither. */
const storable = (text: string) => text.replace(/[\0\p{Surrogate}]/gu, '\ufffd');

const COLUMNS = `key text, body text, title text, tags text[], index_only bool,
  created_at timestamptz, updated_at timestamptz`;

function rowOf(note: SourceNote) {
  return {
    key: storable(note.key),
    body: storable(note.body),
    title: note.title ? storable(note.title) : null,
    tags: note.tags?.length ? note.tags.map(storable) : null,
    index_only: note.indexOnly ?? false,
    created_at: note.createdAt,
    updated_at: note.updatedAt,
  };
}

type Row = ReturnType<typeof rowOf>;

const fits = ({ key, body }: Row) =>
  key !== '' && Buffer.byteLength(key) <= MAX_KEY_BYTES && Buffer.byteLength(body) <= MAX_NOTE_BYTES;

const holdSource = (tx: Queryable, { user, source }: Source) => lock(tx, `source:${source}:${user}`);

/** A vault's note would come back from its file, and a table's from its row. These stay deleted. */
export const remembersDeletions = (source: string) => source !== API_SOURCE && !/^(vault|table):/.test(source);

/** What stands at each key. It is `free` where the source may add a note, and `own` where it may change one. */
async function holdKeys(tx: Queryable, { user, source }: Source, keys: string[]) {
  await tx.run(sql`
    SELECT FROM nightloom.notes WHERE user_id = ${user} AND key = ANY (${keys}) AND source = ${source}
    ORDER BY key FOR NO KEY UPDATE`);
  const rows = await tx.rows<{ key: string; state: 'free' | 'own' | 'deleted' | 'edited' | 'taken' }>(sql`
    SELECT g.key, CASE WHEN n.source <> ${source} THEN 'taken' WHEN n.body_hash <> k.body_hash THEN 'edited'
      WHEN n.id IS NOT NULL THEN 'own' WHEN k.key_hash IS NOT NULL THEN 'deleted' ELSE 'free' END AS state
    FROM unnest(${keys}::text[]) g(key)
    LEFT JOIN nightloom.notes n ON n.user_id = ${user} AND n.key = g.key
    LEFT JOIN nightloom.source_keys k ON k.user_id = ${user} AND k.source = ${source} AND k.key_hash = md5(g.key)`);
  return new Map(rows.map(({ key, state }) => [key, state]));
}

/** To a source, a rename is a new key. An index-only text keeps its protection there. */
async function add(tx: Queryable, { user, source }: Source, rows: Row[]): Promise<Set<string>> {
  const added = await tx.rows<{ key: string }>(sql`
    INSERT INTO nightloom.notes (user_id, source, key, body, title, tags, index_only, created_at, updated_at)
    SELECT ${user}, ${source}, key, body, title, tags,
      index_only OR (body <> '' AND md5(body) IN (
        SELECT body_hash FROM nightloom.notes WHERE user_id = ${user} AND source = ${source} AND index_only)),
      coalesce(created_at, least(updated_at, now())), coalesce(updated_at, created_at, now())
    FROM ${table(rows, COLUMNS)} g ORDER BY key ON CONFLICT (user_id, key) DO NOTHING RETURNING key`);
  return new Set(added.map(({ key }) => key));
}

/** `index_only` follows the source only when the source changes its mind, so that a person's choice holds. */
async function change(tx: Queryable, { user, source }: Source, rows: Row[]): Promise<Set<string>> {
  const wanted = sql`g.body, g.title, g.tags, coalesce(g.created_at, n.created_at),
    CASE WHEN g.index_only = k.index_only THEN n.index_only ELSE g.index_only END`;
  const changed = await tx.rows<{ key: string }>(sql`
    UPDATE nightloom.notes n SET (body, title, tags, created_at, index_only) = (${wanted}),
      updated_at = coalesce(g.updated_at, CASE WHEN n.body = g.body THEN n.updated_at ELSE now() END)
    FROM ${table(rows, COLUMNS)} g
    LEFT JOIN nightloom.source_keys k ON k.user_id = ${user} AND k.source = ${source} AND k.key_hash = md5(g.key)
    WHERE n.user_id = ${user} AND n.key = g.key
      AND (n.body, n.title, n.tags, n.created_at, n.index_only) IS DISTINCT FROM (${wanted}) RETURNING n.key`);
  return new Set(changed.map(({ key }) => key));
}

async function remember(tx: Queryable, { user, source }: Source, rows: Row[]): Promise<void> {
  const stated = rows.map(({ key, index_only }) => ({ key, index_only }));
  await tx.run(sql`
    INSERT INTO nightloom.source_keys AS k (user_id, source, key_hash, body_hash, index_only)
    SELECT ${user}, ${source}, md5(key), n.body_hash, g.index_only
    FROM ${table(stated, 'key text, index_only bool')} g JOIN nightloom.notes n USING (key)
    WHERE n.user_id = ${user} AND n.source = ${source}
    ON CONFLICT (user_id, source, key_hash) DO UPDATE SET body_hash = excluded.body_hash, index_only = excluded.index_only
    WHERE (k.body_hash, k.index_only) <> (excluded.body_hash, excluded.index_only)`);
}

/** Says what became of each note, in their order. Of several with one key, the last is written. */
export async function putSourceNotes(tx: Queryable, from: Source, notes: SourceNote[]): Promise<PutOutcome[]> {
  if (notes.length === 0) return [];
  const given = notes.map(rowOf);
  const rows = [...new Map(given.filter(fits).map((row) => [row.key, row])).values()];
  await holdSource(tx, from);
  const states = await holdKeys(
    tx,
    from,
    rows.map(({ key }) => key),
  );
  const [free, own] = ['free', 'own'].map((state) => rows.filter(({ key }) => states.get(key) === state));
  const added = await add(tx, from, free ?? []);
  const changed = await change(tx, from, own ?? []);
  await remember(tx, from, [...(free ?? []), ...(own ?? [])]);
  return given.map((row) => {
    const state = fits(row) ? states.get(row.key) : undefined;
    if (state === 'free') return added.has(row.key) ? 'created' : 'taken';
    if (state === 'own') return changed.has(row.key) ? 'updated' : 'unchanged';
    return state ?? 'refused';
  });
}

/** Makes index-only those of the notes just `written` that an index-only note at a `leaving` key may have become. */
export async function protectSuccessors(
  tx: Queryable,
  from: Source,
  written: (SourceNote & { isNew: boolean })[],
  leaving: string[],
) {
  const open = written.filter(({ indexOnly }) => !indexOnly);
  if (open.length === 0 || leaving.length === 0) return [];
  const isOwn = sql`user_id = ${from.user} AND source = ${from.source}`;
  const predecessorOf = predecessorAmong(
    await tx.rows<{ key: string; body: string }>(sql`
      SELECT key, left(body, ${COMPARED_CHARACTERS}) AS body FROM nightloom.notes
      WHERE ${isOwn} AND index_only AND key = ANY (${leaving.map(storable)})`),
  );
  const keys = open.flatMap((note) => (predecessorOf(note) ? storable(note.key) : []));
  await tx.run(sql`UPDATE nightloom.notes SET index_only = true WHERE ${isOwn} AND key = ANY (${keys})`);
  return keys;
}

/**
 * For an operator's job: adds a note, or rewrites one that a job saved. As with any source, a note that a person has
 * written, edited or deleted is left alone, and the outcome says so.
 */
export async function saveNote(tx: Queryable, { user, ...note }: SourceNote & { user: string }): Promise<PutOutcome> {
  const [outcome = 'refused'] = await putSourceNotes(tx, { user, source: 'job' }, [note]);
  if (outcome !== 'refused') return outcome;
  throw new Hopeless(
    'too_large',
    `A note has a key of 1 to ${MAX_KEY_BYTES} bytes and a body of at most ${MAX_NOTE_BYTES}.`,
  );
}

/**
 * Deletes the source's notes at these keys, or at all of its keys, and says how many. It may put them again later.
 * A note that the user edited stays, and one that the user deleted is still remembered.
 */
export async function deleteSourceNotes(tx: Queryable, from: Source, keys: string[] | 'all'): Promise<number> {
  const { user, source } = from;
  await holdSource(tx, from);
  const { count } = await tx.one<{ count: number }>(sql`
    WITH gone AS (
      DELETE FROM nightloom.notes n WHERE user_id = ${user} AND source = ${source}
        AND ${keys === 'all' ? sql`true` : sql`key = ANY (${keys.map(storable)})`}
        AND NOT EXISTS (SELECT FROM nightloom.source_keys k WHERE k.user_id = ${user} AND k.source = ${source}
          AND k.key_hash = md5(n.key) AND k.body_hash <> n.body_hash)
      RETURNING key
    ), forgotten AS (
      DELETE FROM nightloom.source_keys
      WHERE user_id = ${user} AND source = ${source} AND key_hash IN (SELECT md5(key) FROM gone)
    )
    SELECT count(*) FROM gone`);
  return count;
}

export async function sourceNoteKeys(db: Queryable, { user, source }: Source): Promise<string[]> {
  const rows = await db.rows<{ key: string }>(sql`
    SELECT key FROM nightloom.notes WHERE user_id = ${user} AND source = ${source} ORDER BY key`);
  return rows.map(({ key }) => key);
}

/** Makes all of the source's notes `index_only`, or none. */
export async function setSourceIndexOnly(tx: Queryable, from: Source, indexOnly: boolean): Promise<void> {
  await holdSource(tx, from);
  const differing = sql`user_id = ${from.user} AND source = ${from.source} AND index_only <> ${indexOnly}`;
  await tx.run(sql`UPDATE nightloom.notes SET index_only = ${indexOnly} WHERE ${differing}`);
  await tx.run(sql`UPDATE nightloom.source_keys SET index_only = ${indexOnly} WHERE ${differing}`);
}

/** For a source that is removed. The notes that are left keep its name, and the user can still delete them. */
export async function forgetSource(tx: Queryable, from: Source): Promise<void> {
  await holdSource(tx, from);
  await tx.run(sql`DELETE FROM nightloom.source_keys WHERE user_id = ${from.user} AND source = ${from.source}`);
}

/** The full path of the file behind a note, if `source` is a vault. */
export async function vaultFileOf(db: Queryable, source: string, key: string): Promise<string | undefined> {
  const file = await db.first<{ folder: string; path: string | null }>(sql`
    SELECT v.folder, f.path FROM nightloom.vaults v
    LEFT JOIN nightloom.notes n ON n.user_id = v.user_id AND n.key = ${key}
    LEFT JOIN nightloom.vault_files f ON f.note_id = n.id
    WHERE 'vault:' || v.id = ${source}`);
  return file && join(file.folder, file.path ?? key);
}
