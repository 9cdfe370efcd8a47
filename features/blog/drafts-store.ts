import { type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import type { Draft, Part } from './draft.ts';
import { CLOSES_AT } from './store.ts';

export const DRAFT_STATES = ['open', 'waiting', 'declined', 'empty', 'drafted'] as const;
export type DraftState = (typeof DRAFT_STATES)[number];

/** A `query`, or a topic's `query_start`. */
export interface Origin {
  user: string;
  offset: number;
}

export interface Verdict {
  worth: boolean;
  reason: string;
}

export interface ShownDraft {
  offset: number;
  kind: 'query' | 'topic';
  label: string;
  time: Date;
  state: DraftState;
  verdict: Verdict | null;
  markdown: string | null;
  cites: number[];
  writer: string | null;
  finished_at: Date | null;
}

/** `e` is the source, and `z` a topic's end. */
const SOURCES = sql`
  nightloom.log_entries e
  LEFT JOIN nightloom.blog_verdicts v ON (v.user_id, v.position) = (e.user_id, e.position)
  LEFT JOIN nightloom.blog_drafts d ON (d.user_id, d.position) = (e.user_id, e.position)
  LEFT JOIN nightloom.log_entries z ON (z.user_id, z.topic) = (e.user_id, e.position) AND z.tag = 'query_end'`;
const IS_QUERY = sql`e.tag = 'query' AND e.ok`;
const IS_TOPIC = sql`e.topic = e.position`;
const IS_FOR_EXECUTOR = sql`d.executor_failed IS NOT TRUE AND coalesce(d.parts, '[]') = '[]' AND EXISTS (
  SELECT FROM nightloom.users u WHERE u.id = e.user_id AND u.settings #>> '{blog,executor}' IS NOT NULL)`;
/** A topic that the job closes was due before the run began, so the same run drafts it. */
const ENDED_AT = sql`least(z.at, ${CLOSES_AT})`;

function owed(since: Sql, condition: Sql): Sql {
  return sql`
    SELECT e.user_id, e.position AS item, coalesce(jsonb_array_length(d.parts), 0) AS input_hash, ${since} AS since,
      ${since} > now() - interval '1 hour' AS fresh
    FROM ${SOURCES} WHERE d.finished_at IS NULL AND ${condition}`;
}

export const UNJUDGED_QUERIES = owed(sql`e.at`, sql`${IS_QUERY} AND v.position IS NULL`);

export const DRAFTS_FOR_MODEL = sql`
  ${owed(sql`e.at`, sql`${IS_QUERY} AND v.worth`)} UNION ALL
  ${owed(ENDED_AT, sql`${IS_TOPIC} AND z.position IS NOT NULL AND NOT (${IS_FOR_EXECUTOR})`)}`;

export const DRAFTS_FOR_EXECUTOR = owed(ENDED_AT, sql`${IS_TOPIC} AND z.position IS NOT NULL AND ${IS_FOR_EXECUTOR}`);

export async function saveVerdict(tx: Queryable, { user, offset }: Origin, { worth, reason }: Verdict): Promise<void> {
  await tx.run(sql`
    INSERT INTO nightloom.blog_verdicts (user_id, position, worth, reason) VALUES (${user}, ${offset}, ${worth}, ${reason})
    ON CONFLICT DO NOTHING`);
}

/** Changes a draft that is not finished, and makes its row if there is none. */
async function change(db: Queryable, { user, offset }: Origin, assignments: Sql, condition = sql`true`) {
  await db.run(
    sql`INSERT INTO nightloom.blog_drafts (user_id, position) VALUES (${user}, ${offset}) ON CONFLICT DO NOTHING`,
  );
  const changed = await db.run(sql`
    UPDATE nightloom.blog_drafts SET ${assignments}
    WHERE user_id = ${user} AND position = ${offset} AND finished_at IS NULL AND ${condition}`);
  return changed > 0;
}

export async function readParts(db: Queryable, { user, offset }: Origin): Promise<Part[]> {
  const draft = await db.first<{ parts: Part[] }>(sql`
    SELECT parts FROM nightloom.blog_drafts WHERE user_id = ${user} AND position = ${offset}`);
  return draft?.parts ?? [];
}

export const saveParts = (tx: Queryable, origin: Origin, parts: Part[]) =>
  change(tx, origin, sql`parts = ${JSON.stringify(parts)}`);

/** False when its executor has been started `most` times already. */
export const recordExecutorStart = (db: Queryable, origin: Origin, most: number) =>
  change(db, origin, sql`starts = starts + 1`, sql`starts < ${most}`);

export const recordExecutorFailure = (tx: Queryable, origin: Origin) => change(tx, origin, sql`executor_failed = true`);

export const finishDraft = (tx: Queryable, origin: Origin, draft: Draft | null, writer: string) =>
  change(
    tx,
    origin,
    sql`finished_at = clock_timestamp(), parts = '[]', markdown = ${draft?.markdown ?? null},
      cites = ${JSON.stringify(draft?.cites ?? [])}, writer = ${draft && writer}`,
  );

/** Every source of a user's, newest first, with what has become of it. */
export function listDrafts(
  db: Queryable,
  user: string,
  { before, state, limit }: { before?: number | undefined; state?: DraftState | undefined; limit: number },
): Promise<ShownDraft[]> {
  return db.rows(sql`
    SELECT * FROM (
      SELECT e.position AS "offset", CASE e.tag WHEN 'query' THEN 'query' ELSE 'topic' END AS kind, e.label, e.at AS time,
        CASE WHEN d.markdown IS NOT NULL THEN 'drafted' WHEN d.finished_at IS NOT NULL THEN 'empty'
          WHEN NOT v.worth THEN 'declined' WHEN ${IS_TOPIC} AND z.position IS NULL THEN 'open' ELSE 'waiting' END AS state,
        CASE WHEN v.position IS NOT NULL THEN json_build_object('worth', v.worth, 'reason', v.reason) END AS verdict,
        d.markdown, coalesce(d.cites, '[]') AS cites, d.writer, d.finished_at
      FROM ${SOURCES} WHERE e.user_id = ${user} AND (${IS_QUERY} OR ${IS_TOPIC})
    ) shown
    WHERE ${before === undefined ? sql`true` : sql`"offset" < ${before}`} AND ${state ? sql`state = ${state}` : sql`true`}
    ORDER BY "offset" DESC LIMIT ${limit}`);
}
