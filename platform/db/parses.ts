import type { Conventions } from '../markdown/conventions.ts';
import { linkName, linkNames } from '../markdown/link-names.ts';
import { PARSER_VERSION, type ParsedNote } from '../markdown/parse-note.ts';
import { dayInName } from '../time/named-date.ts';
import { type Database, giveWay, lock, type Queryable, type Sql, sql, table } from './database.ts';
import { recordGains } from './note-days.ts';
import { replaceUserTags } from './tags.ts';

const INPUT_HASH = sql`md5(ROW(n.user_id, n.key, n.body_hash, n.tags, n.index_only, n.conventions, extract(epoch FROM n.created_at), ${PARSER_VERSION}::int)::text)`;

/** A note that changed since the parser last looked at it. */
export interface Unparsed {
  id: number;
  user: string;
  key: string;
  unparsed: number;
  bytes: number;
  /** The change was to nothing that a parse depends on. */
  current: boolean;
}

export interface NoteSource {
  id: number;
  user: string;
  key: string;
  body: string;
  tags: string[];
  conventions: Conventions | null;
  bodyHash: string;
  inputHash: string;
  previousChunks: string[];
}

export interface Parse extends Omit<NoteSource, 'body' | 'previousChunks'> {
  parsed: ParsedNote;
  failed: boolean;
}

/** A subquery for the `note_id` of each of the user's links that a note with a name of this hash may answer. */
export const linksNamed = (user: string, hash: Sql) => sql`(
  SELECT note_id FROM nightloom.note_links WHERE user_id = ${user} AND md5(name) = ${hash}
  UNION ALL SELECT note_id FROM nightloom.note_links WHERE user_id = ${user} AND md5(beside_path) = ${hash} OFFSET 0)`;

/** Small ones first, so that a large note holds up no other. */
export function listUnparsed(db: Queryable, of: { user?: string | null; keys?: string[] }, limit: number) {
  return db.rows<Unparsed>(sql`
    SELECT * FROM (
      SELECT n.id, n.user_id AS "user", n.key, h.unparsed, octet_length(n.body) AS bytes,
        coalesce(p.input_hash = ${INPUT_HASH}, false) AS current
      FROM nightloom.note_heads h
      JOIN nightloom.notes n ON n.user_id = h.user_id AND n.key = h.key
      LEFT JOIN nightloom.note_parses p ON p.note_id = n.id
      WHERE h.unparsed IS NOT NULL AND ${of.user ? sql`h.user_id = ${of.user}` : sql`true`}
        AND ${of.keys ? sql`h.key = ANY (${of.keys})` : sql`true`}
      ORDER BY h.imported, h.unparsed DESC LIMIT ${limit}
    ) page ORDER BY bytes`);
}

/** A note that is new takes the cuts of a deleted note with the same text, which is how a move by SQL or HTTP looks. */
export function readSources(db: Queryable, ids: number[]): Promise<NoteSource[]> {
  return db.rows(sql`
    SELECT id, user_id AS "user", key, body, coalesce(array_remove(tags, NULL), '{}') AS tags, body_hash AS "bodyHash",
      conventions, ${INPUT_HASH} AS "inputHash",
      coalesce(
        (SELECT array_agg(text ORDER BY position) FROM nightloom.note_chunks WHERE note_id = n.id),
        (SELECT array_agg(text ORDER BY position) FROM (
          SELECT DISTINCT position, text FROM nightloom.note_chunks
          WHERE note_id IS NULL AND user_id = n.user_id AND body_hash = n.body_hash) left_behind),
        '{}') AS "previousChunks"
    FROM nightloom.notes n WHERE id = ANY (${ids})`);
}

async function replaceRows(tx: Queryable, parses: Parse[]): Promise<void> {
  const ids = parses.map(({ id }) => id);
  const rowsOf = (each: (parse: Parse) => object[], columns: string): Sql =>
    table(
      parses.flatMap((parse) => each(parse).map((row, position) => ({ position, ...row, ...keyOf(parse) }))),
      `note_id bigint, ${columns}`,
    );
  const keyOf = ({ id, user, key, bodyHash }: Parse) => ({ note_id: id, user_id: user, key, body_hash: bodyHash });
  const namesOf = ({ key, parsed }: Parse) => [
    ...linkNames(key).map((name, index) => ({ name, kind: index === 0 ? 'path' : 'suffix' })),
    ...[...new Set(parsed.aliases.map(linkName))].map((name) => ({ name, kind: 'alias' })),
  ];
  const summaryOf = ({ inputHash, failed, parsed: { links, chunks, ...parsed } }: Parse) => [
    { ...parsed, input_hash: inputHash, index_only: parsed.indexOnly, failed },
  ];

  await tx.run(sql`
    WITH names AS (DELETE FROM nightloom.note_names WHERE note_id = ANY (${ids})),
      links AS (DELETE FROM nightloom.note_links WHERE note_id = ANY (${ids})),
      chunks AS (DELETE FROM nightloom.note_chunks WHERE note_id = ANY (${ids}))
    DELETE FROM nightloom.note_parses WHERE note_id = ANY (${ids})`);
  await tx.run(sql`
    WITH names AS (
      INSERT INTO nightloom.note_names ${rowsOf(namesOf, 'user_id text, name text, kind text, key text')}
    ), links AS (
      INSERT INTO nightloom.note_links ${rowsOf(
        ({ parsed }) =>
          parsed.links.map((link) => ({ ...link, beside_path: link.besidePath, beside_first: link.besideFirst })),
        'position int, user_id text, target text, name text, beside_path text, heading text, block text, embed bool, quote text, part text, beside_first bool',
      )}
    ), chunks AS (
      INSERT INTO nightloom.note_chunks ${rowsOf(
        ({ parsed }) => parsed.chunks.map((text) => ({ text })),
        'position int, user_id text, body_hash text, text text',
      )}
    )
    INSERT INTO nightloom.note_parses ${rowsOf(
      summaryOf,
      `input_hash text, body_hash text, title text, heading text, index_only bool, empty bool, headings text[],
        blocks text[], warnings text[], failed bool`,
    )}`);
}

/** Removes what jobs made of those notes that are now `index_only`. The marks go too, so that it is owed if they return. */
async function withdrawIndexOnly(tx: Queryable, ids: number[]): Promise<void> {
  await tx.run(sql`
    WITH hidden AS (SELECT id FROM nightloom.shown_notes WHERE id = ANY (${ids}) AND index_only),
      graph AS (DELETE FROM nightloom.graph_notes WHERE note_id IN (SELECT id FROM hidden)),
      tags AS (DELETE FROM nightloom.note_tags WHERE note_id IN (SELECT id FROM hidden) AND source = 'auto'),
      titles AS (DELETE FROM nightloom.note_titles WHERE note_id IN (SELECT id FROM hidden)),
      findings AS (DELETE FROM nightloom.lint_findings WHERE note_id IN (SELECT id FROM hidden)),
      marks AS (DELETE FROM nightloom.item_marks WHERE note_id IN (SELECT id FROM hidden))
    DELETE FROM nightloom.item_failures WHERE note_id IN (SELECT id FROM hidden)`);
}

/** Stores those parses whose notes are unchanged, and returns how many of `looked` are now settled. */
export function saveParses(db: Database, looked: Unparsed[], parses: Parse[], serverZone: string): Promise<number> {
  return db.transaction(async (tx) => {
    await lock(tx, ...parses.map(({ id }) => `parse:${id}`));
    await giveWay(tx);
    const found = await tx.rows<{ id: number; hash: string }>(sql`
      SELECT id, ${INPUT_HASH} AS hash FROM nightloom.notes n WHERE id = ANY (${parses.map(({ id }) => id)})
      FOR KEY SHARE SKIP LOCKED`);
    const hashes = new Map(found.map(({ id, hash }) => [id, hash]));
    const valid = parses.filter(({ id, inputHash }) => hashes.get(id) === inputHash);
    const ids = valid.map(({ id }) => id);
    if (valid.length > 0) {
      const bodies = valid.map(({ id, key, conventions, bodyHash, parsed: { chunks, indexOnly } }) => ({
        id,
        namedDay: conventions?.day ?? dayInName(key),
        bodyHash,
        chunks,
        indexOnly,
      }));
      await recordGains(tx, bodies, serverZone);
      await replaceRows(tx, valid);
      await replaceUserTags(
        tx,
        valid.map(({ id, user, tags, parsed }) => ({ id, user, names: [...tags, ...parsed.tags] })),
      );
      await withdrawIndexOnly(tx, ids);
    }
    const settled = looked.filter(({ id, current }) => current || ids.includes(id));
    await tx.run(sql`
      UPDATE nightloom.note_heads h SET unparsed = NULL FROM ${table(settled, '"user" text, key text, unparsed bigint')} s
      WHERE h.user_id = s."user" AND h.key = s.key AND h.unparsed = s.unparsed`);
    return settled.length;
  });
}

/** For a user whose rows have come from elsewhere: what another release's parser read is parsed again. */
export async function oweOutdatedParses(tx: Queryable, user: string): Promise<void> {
  const owed = await tx.run(sql`
    UPDATE nightloom.note_heads h SET unparsed = 0
    FROM nightloom.notes n JOIN nightloom.note_parses p ON p.note_id = n.id
    WHERE h.user_id = ${user} AND h.unparsed IS NULL AND n.id = h.note_id AND n.content_hash = h.content_hash
      AND p.input_hash <> ${INPUT_HASH}`);
  if (owed > 0) await tx.run(sql`UPDATE nightloom.graph_states SET recipe = NULL WHERE user_id = ${user}`);
}

/** After an upgrade that changes the parser, every note is parsed again, and every graph is owed a build. */
export function noteParserVersion(db: Database): Promise<void> {
  return db.transaction(async (tx) => {
    await lock(tx, 'change-log');
    const raised = await tx.run(sql`
      INSERT INTO nightloom.system_configs AS c (key, value) VALUES ('parser_version', to_jsonb(${PARSER_VERSION}::int))
      ON CONFLICT (key) DO UPDATE SET value = excluded.value WHERE c.value < excluded.value`);
    if (!raised) return;
    await tx.run(sql`UPDATE nightloom.note_heads SET unparsed = 0 WHERE unparsed IS NULL`);
    await tx.run(sql`UPDATE nightloom.graph_states SET recipe = NULL`);
  });
}
