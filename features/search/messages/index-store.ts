import { signsOf } from '../../../models/embedding.ts';
import { type Queryable, type Sql, sql, table } from '../../../platform/db/database.ts';
import { type NoteTerms, TERMS_VERSION } from '../search-terms.ts';

const PAGE = { messages: 200, bytes: 500_000 };

/** What the message `m` says, with its tool calls. */
export const MESSAGE_TEXT = sql`concat_ws(E'\n', nullif(m.content, ''), (
  SELECT string_agg(concat(call ->> 'name', '(', call ->> 'arguments', ')'), E'\n') FROM jsonb_array_elements(m.tool_calls) call))`;

/** The last position of the conversation `c` that has today's terms, or a vector of that model. */
export const INDEXED_TO = sql`coalesce((
  SELECT max(position) FROM nightloom.message_terms WHERE conversation_id = c.id AND version = ${TERMS_VERSION}), 0)`;
export const embeddedTo = (model: string) => sql`coalesce((
  SELECT max(position) FROM nightloom.message_vectors WHERE conversation_id = c.id AND model = ${model}), 0)`;

export const conversationsBehind = (doneTo: Sql, condition = sql`true`): Sql => sql`
  SELECT user_id, id AS item, concat(done, ':', length) AS input_hash, updated_at AS since,
    updated_at > now() - interval '1 day' AS fresh
  FROM nightloom.conversations c, LATERAL (SELECT ${doneTo} AS done OFFSET 0) progress WHERE ${condition} AND done < length`;

export async function unindexedConversations(db: Queryable, user: string): Promise<string[]> {
  const behind = conversationsBehind(INDEXED_TO, sql`user_id = ${user}`);
  return (await db.rows<{ item: string }>(sql`${behind} ORDER BY since DESC`)).map(({ item }) => item);
}

export interface MessageText {
  position: number;
  user: string;
  role: string;
  text: string;
}

/** A page of the messages that follow, and always the first of them. */
export function readNext(db: Queryable, conversation: string, doneTo: Sql): Promise<MessageText[]> {
  return db.rows(sql`
    SELECT position, user_id AS "user", role, ${MESSAGE_TEXT} AS text FROM nightloom.conversations c, LATERAL (
      SELECT *, sum(octet_length(content)) OVER (ORDER BY position) - octet_length(content) AS bytes_before
      FROM nightloom.conversation_messages WHERE conversation_id = c.id AND position > ${doneTo}
      ORDER BY position LIMIT ${PAGE.messages}) m
    WHERE c.id = ${conversation} AND bytes_before < ${PAGE.bytes} ORDER BY position`);
}

/** A conversation that is deleted meanwhile gets nothing. */
const held = (conversation: string) =>
  sql`(SELECT id, user_id FROM nightloom.conversations WHERE id = ${conversation} FOR KEY SHARE) c`;

export function saveMessageTerms(tx: Queryable, conversation: string, messages: (MessageText & NoteTerms)[]) {
  const rows = messages.map(({ position, terms, weights }) => ({
    place: position,
    terms: `{${terms.join()}}`,
    weights: Buffer.from(weights).toString('base64'),
  }));
  return tx.run(sql`
    INSERT INTO nightloom.message_terms (conversation_id, position, user_id, version, terms, weights)
    SELECT c.id, place, c.user_id, ${TERMS_VERSION}, terms::bigint[], decode(weights, 'base64')
    FROM ${held(conversation)}, ${table(rows, 'place integer, terms text, weights text')} g ORDER BY place
    ON CONFLICT (conversation_id, position) DO UPDATE SET
      version = excluded.version, terms = excluded.terms, weights = excluded.weights`);
}

export async function saveMessageVectors(
  tx: Queryable,
  conversation: string,
  model: string,
  messages: (MessageText & { vectors: number[][] })[],
): Promise<void> {
  const rows = messages.flatMap(({ position, vectors }) =>
    vectors.map((vector, part) => ({ place: position, part, signs: signsOf(vector), vector })),
  );
  // All of another model's go at the first batch, or a return to that model would take the conversation for done.
  if (messages.length > 0) {
    await tx.run(sql`
      DELETE FROM nightloom.message_vectors WHERE conversation_id = ${conversation} AND model <> ${model}
        AND (SELECT model <> ${model} FROM nightloom.message_vectors WHERE conversation_id = ${conversation} ORDER BY position DESC LIMIT 1)`);
  }
  await tx.run(sql`
    INSERT INTO nightloom.message_vectors (conversation_id, position, part, user_id, model, signs, embedding)
    SELECT c.id, place, part, c.user_id, ${model}, signs, vector
    FROM ${held(conversation)}, ${table(rows, 'place integer, part smallint, signs varbit, vector real[]')} g
    ON CONFLICT DO NOTHING`);
}
