import type { Services } from '../../../activities/services.ts';
import type { Queryable } from '../../../platform/db/database.ts';
import { ensureUser, requireUser } from '../../../platform/db/users.ts';
import { oweAppendWakeup } from '../../../platform/db/wakeups.ts';
import { idPlace, type ListQuery, readList, textPlace } from '../../../platform/pagination.ts';
import { Problem } from '../../../platform/problem.ts';
import { messageIndex } from '../../search/index.ts';
import { contextStart, packConversation } from './context.ts';
import { CONSOLIDATION_JOB, type Message, tailLength, tokensOf } from './conversation.ts';
import { addMessage, findCall, readMessages, readTail } from './messages-store.ts';
import * as store from './store.ts';

export const MOST_APPENDED = { messages: 200, characters: 500_000 };
const PAGE_CHARACTERS = 40_000;

export interface Appending {
  messages: (Message & { key?: string | undefined })[];
  budget_tokens?: number | undefined;
}

const noSuchConversation = (user: string, key: string) =>
  new Problem('not_found', `${JSON.stringify(user)} has no conversation named ${JSON.stringify(key)}.`);

const shown = ({ key, budget, length, folded, created_at, updated_at }: store.Conversation) => ({
  key,
  budget_tokens: budget,
  message_count: length,
  live_count: length - folded,
  created_at,
  updated_at,
});

function checkMessages(messages: Message[]): void {
  const texts = messages.flatMap(({ content, tool_calls = [] }) => [content, ...tool_calls.flatMap(Object.values)]);
  if (texts.reduce((sum, text) => sum + text.length, 0) > MOST_APPENDED.characters) {
    throw new Problem('too_large', `One append has at most ${MOST_APPENDED.characters} characters.`);
  }
  for (const [index, { role, content, tool_calls, tool_call_id }] of messages.entries()) {
    const refuse = (fault: string) => new Problem('invalid', `messages.${index}: ${fault}.`);
    if (tool_calls && role !== 'assistant') throw refuse('Only the role `assistant` has `tool_calls`');
    if ((role === 'tool') !== (tool_call_id !== undefined))
      throw refuse('The role `tool` needs a `tool_call_id`, and no other role has one');
    if (role !== 'tool' && !tool_calls?.length && content.trim() === '') throw refuse('Its content is empty');
  }
}

async function callOf(tx: Queryable, conversation: string, { tool_call_id: id }: Message): Promise<number | null> {
  const position = id === undefined ? null : await findCall(tx, conversation, id);
  if (position !== undefined) return position;
  throw new Problem('invalid', `No earlier message has a tool call with the id ${JSON.stringify(id)}.`);
}

/** All of the messages or none. Makes the user and the conversation if need be. */
export async function appendMessages(
  { db, nudge }: Pick<Services, 'db' | 'nudge'>,
  user: string,
  key: string,
  { messages, budget_tokens }: Appending,
) {
  checkMessages(messages);
  const given = messages.map(({ key = null, tool_calls, ...rest }) => {
    const message = { ...rest, ...(tool_calls?.length && { tool_calls }) };
    return { key, message, tokens: tokensOf(message) };
  });
  const answer = await db.transaction(async (tx) => {
    await ensureUser(tx, user);
    const { id, length } = await store.openConversation(tx, user, key, budget_tokens);
    let [appended, tokens] = [0, 0];
    for (const each of given) {
      const answers = await callOf(tx, id, each.message);
      if (!(await addMessage(tx, id, { ...each, answers, position: length + appended + 1 }))) continue;
      appended++;
      tokens += each.tokens;
    }
    const grown = await store.recordGrowth(tx, id, length + appended, tokens);
    // A fold that is owed looks at the budget again when it ends.
    const needsFold = grown.overBudget && grown.folded === grown.foldTo;
    if (needsFold && (await store.planFold(tx, grown))) await oweAppendWakeup(tx, CONSOLIDATION_JOB);
    if (appended > 0) await oweAppendWakeup(tx, messageIndex.name);
    return { ...shown(grown), appended };
  });
  nudge();
  return answer;
}

async function requireConversation(db: Queryable, user: string, key: string): Promise<store.Conversation> {
  const conversation = await store.findConversation(db, user, key);
  if (!conversation) throw noSuchConversation(user, key);
  return conversation;
}

/** It needs no model, and waits for no fold. */
export function readConversationContext({ db }: Services, user: string, key: string, maxTokens?: number) {
  return db.snapshot(async (tx) => {
    const conversation = await requireConversation(tx, user, key);
    const { id, length, folded } = conversation;
    const budget = maxTokens ?? conversation.budget;
    const start = contextStart(await readTail(tx, id, folded, tailLength(budget)), conversation, budget);
    return packConversation(await readMessages(tx, id, start - 1, length - start + 1), conversation, budget);
  });
}

export async function getConversation({ db }: Services, user: string, key: string) {
  const conversation = await requireConversation(db, user, key);
  return { ...shown(conversation), summary: conversation.summary };
}

export async function listConversations({ db }: Services, user: string, query: ListQuery) {
  await requireUser({ db }, user);
  const read = async (after = '', limit: number) => (await store.listConversations(db, user, after, limit)).map(shown);
  return readList(query, textPlace, read, ({ key }) => key);
}

/** The originals, oldest first, folded or not. */
export async function listConversationMessages({ db }: Services, user: string, key: string, query: ListQuery) {
  const { id, folded } = await requireConversation(db, user, key);
  const read = (after = 0, limit: number) => readMessages(db, id, after, limit);
  const { items, next } = await readList(query, idPlace, read, ({ position }) => position);
  return {
    items: items.map(({ message, answers: _, ...rest }) => ({ ...rest, ...message, live: rest.position > folded })),
    next,
  };
}

/** The originals from a position on, for a prompt: a page ends early after long ones. `next` is the position after it. */
export async function readOriginals({ db }: Services, user: string, key: string, from: number, limit: number) {
  const { id, length } = await requireConversation(db, user, key);
  let characters = 0;
  const items = (await readMessages(db, id, from - 1, limit))
    .map(({ position, message, created_at }) => ({ position, ...message, created_at }))
    .filter((item, at) => {
      characters += JSON.stringify(item).length;
      return at === 0 || characters <= PAGE_CHARACTERS;
    });
  return { items, next: from + items.length <= length ? from + items.length : null };
}

export async function deleteConversation({ db }: Services, user: string, key: string): Promise<void> {
  await requireUser({ db }, user);
  if (!(await store.deleteConversation(db, user, key))) throw noSuchConversation(user, key);
}
