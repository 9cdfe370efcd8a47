import { type Queryable, type Sql, sql } from '../../../platform/db/database.ts';
import { BUDGET, foldPoint, tailLength } from './conversation.ts';
import { readTail } from './messages-store.ts';
import { POINTS_PER_CALL, type Point, summaryTokens } from './running-summary.ts';

export interface Conversation {
  id: string;
  key: string;
  budget: number;
  length: number;
  folded: number;
  readTo: number;
  foldTo: number;
  liveTokens: number;
  overBudget: boolean;
  summary: Point[];
  version: number;
  created_at: Date;
  updated_at: Date;
}

const OVER_BUDGET = sql`live_tokens + summary_tokens > budget`;
const COLUMNS = sql`id, key, budget, length, folded, read_to AS "readTo", fold_to AS "foldTo", live_tokens AS "liveTokens",
  ${OVER_BUDGET} AS "overBudget", summary, summary_version AS version, created_at, updated_at`;

/** Makes it if there is none, and holds it until the transaction ends. */
export function openConversation(tx: Queryable, user: string, key: string, budget?: number): Promise<Conversation> {
  return tx.one(sql`
    INSERT INTO nightloom.conversations AS c (user_id, key, budget) VALUES (${user}, ${key}, ${budget ?? BUDGET.usual})
    ON CONFLICT (user_id, key) DO UPDATE SET budget = coalesce(${budget ?? null}, c.budget) RETURNING ${COLUMNS}`);
}

export function recordGrowth(tx: Queryable, id: string, length: number, tokens: number): Promise<Conversation> {
  return tx.one(sql`
    UPDATE nightloom.conversations SET length = ${length}, live_tokens = live_tokens + ${tokens}, updated_at = now()
    WHERE id = ${id} RETURNING ${COLUMNS}`);
}

export function findConversation(db: Queryable, user: string, key: string): Promise<Conversation | undefined> {
  return db.first(sql`SELECT ${COLUMNS} FROM nightloom.conversations WHERE user_id = ${user} AND key = ${key}`);
}

export function readConversation(db: Queryable, id: string): Promise<Conversation | undefined> {
  return db.first(sql`SELECT ${COLUMNS} FROM nightloom.conversations WHERE id = ${id}`);
}

export function holdConversation(tx: Queryable, id: string): Promise<Conversation | undefined> {
  return tx.first(sql`SELECT ${COLUMNS} FROM nightloom.conversations WHERE id = ${id} FOR NO KEY UPDATE`);
}

export function listConversations(db: Queryable, user: string, after: string, limit: number): Promise<Conversation[]> {
  return db.rows(sql`
    SELECT ${COLUMNS} FROM nightloom.conversations WHERE user_id = ${user} AND key > ${after} ORDER BY key LIMIT ${limit}`);
}

export async function deleteConversation(db: Queryable, user: string, key: string): Promise<boolean> {
  return (await db.run(sql`DELETE FROM nightloom.conversations WHERE user_id = ${user} AND key = ${key}`)) > 0;
}

/** Owes a conversation that is held the fold of its older turns. False when there is nothing more to fold. */
export async function planFold(tx: Queryable, conversation: Conversation, since?: Date): Promise<boolean> {
  const { id, folded, foldTo, budget } = conversation;
  const point = foldPoint(await readTail(tx, id, folded, tailLength(budget)), conversation);
  await tx.run(sql`
    UPDATE nightloom.conversations SET planned_length = length, fold_to = greatest(fold_to, ${point}),
      planned_at = CASE WHEN folded < fold_to THEN planned_at ELSE coalesce(${since ?? null}, clock_timestamp()) END
    WHERE id = ${id}`);
  return point > foldTo;
}

export async function saveSummary(tx: Queryable, id: string, summary: Point[]): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.conversations SET summary = ${JSON.stringify(summary)}, summary_tokens = ${summaryTokens(summary)},
      summary_version = summary_version + 1 WHERE id = ${id}`);
}

/** When this completes the fold, its messages stop being live. */
export function recordRead(tx: Queryable, { id, folded, foldTo }: Conversation, readTo: number): Promise<Conversation> {
  const through = readTo === foldTo ? foldTo : folded;
  return tx.one(sql`
    UPDATE nightloom.conversations SET read_to = ${readTo}, folded = ${through}, live_tokens = live_tokens - (
      SELECT coalesce(sum(tokens), 0) FROM nightloom.conversation_messages
      WHERE conversation_id = ${id} AND position > ${folded} AND position <= ${through})
    WHERE id = ${id} RETURNING ${COLUMNS}`);
}

export function grownConversations(wanted: boolean): Sql {
  return sql`SELECT user_id, id AS item FROM nightloom.conversations WHERE planned_length < length AND ${wanted}`;
}

/** The hash leaves out later messages, so one that arrives during a call does not waste it. */
export const OWED_FOLDS = sql`
  SELECT user_id, id AS item, read_to || ':' || fold_to AS input_hash, planned_at AS since, ${OVER_BUDGET} AS fresh
  FROM nightloom.conversations WHERE folded < fold_to`;

export const OVERGROWN_SUMMARIES = sql`
  SELECT user_id, id AS item, summary_version AS input_hash, ${OVER_BUDGET} AS fresh FROM nightloom.conversations
  WHERE summary_tokens * 3 > budget AND jsonb_array_length(summary) >= ${POINTS_PER_CALL}`;
