import { type Queryable, sql } from '../../../platform/db/database.ts';
import type { Message, Outline } from './conversation.ts';

export interface StoredMessage {
  position: number;
  key: string | null;
  message: Message;
  answers: number | null;
  created_at: Date;
}

/** False when the conversation has a message with this key already. */
export async function addMessage(
  tx: Queryable,
  conversation: string,
  { position, key, message, answers, tokens }: Omit<StoredMessage, 'created_at'> & { tokens: number },
): Promise<boolean> {
  const { role, content, tool_calls, tool_call_id = null } = message;
  const added = await tx.run(sql`
    INSERT INTO nightloom.conversation_messages
      (conversation_id, position, key, role, content, tool_calls, tool_call_id, answers, tokens)
    VALUES (${conversation}, ${position}, ${key}, ${role}, ${content}, ${tool_calls ? JSON.stringify(tool_calls) : null},
      ${tool_call_id}, ${answers}, ${tokens})
    ON CONFLICT (conversation_id, key) WHERE key IS NOT NULL DO NOTHING`);
  return added > 0;
}

/** The latest, since some models number their calls from 0 in every turn. */
export async function findCall(db: Queryable, conversation: string, id: string): Promise<number | undefined> {
  const call = await db.first<{ position: number }>(sql`
    SELECT position FROM nightloom.conversation_messages
    WHERE conversation_id = ${conversation} AND tool_calls @> ${JSON.stringify([{ id }])}::jsonb
    ORDER BY position DESC LIMIT 1`);
  return call?.position;
}

export function readMessages(db: Queryable, conversation: string, after: number, limit: number) {
  return db.rows<StoredMessage>(sql`
    SELECT position, key, answers, created_at, json_strip_nulls(json_build_object(
      'role', role, 'content', content, 'tool_calls', tool_calls, 'tool_call_id', tool_call_id)) AS message
    FROM nightloom.conversation_messages WHERE conversation_id = ${conversation} AND position > ${after}::bigint
    ORDER BY position LIMIT ${limit}`);
}

/** The newest `limit` messages after a position, oldest first. */
export async function readTail(db: Queryable, conversation: string, after: number, limit: number): Promise<Outline[]> {
  const newest = await db.rows<Outline>(sql`
    SELECT position, role, tokens, coalesce(jsonb_array_length(tool_calls), 0) AS calls, answers
    FROM nightloom.conversation_messages WHERE conversation_id = ${conversation} AND position > ${after}
    ORDER BY position DESC LIMIT ${limit}`);
  return newest.reverse();
}
