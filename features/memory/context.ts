import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import { estimateTokens } from '../../models/token-estimate.ts';
import { requireUser } from '../../platform/db/users.ts';
import { readFrontMatter } from '../../platform/markdown/front-matter.ts';
import { dayAt, usableZone } from '../../platform/time/periods.ts';
import { versionLine, versionsThen } from '../facts/index.ts';
import { type FoundMessage, filterOf, readQuestion } from '../search/index.ts';
import { type Candidate, packContext } from './context-budget.ts';
import { type MemoryFilter, searchMemories } from './operations.ts';
import { listWeightiest, type Memory } from './store.ts';

const MOST_CANDIDATES = 100;
/** Conversations get no more, and follow the best notes, since most of what is said in one is of no lasting worth. */
const [MOST_MESSAGES, NOTES_FIRST] = [3, 3];

export interface ContextQuery extends MemoryFilter {
  query?: string | undefined;
  max_tokens: number;
}

const withoutFrontMatter = (text: string) => text.slice(readFrontMatter(text).bodyOffset);

/** What matches the query, and what was saved as important. Without a query, the most important and the newest. */
async function candidatesFor(services: Services, user: string, { query, ...given }: ContextQuery) {
  const scope = { ...given, orNoProject: true, forAgent: true };
  async function weightiest(least: number) {
    const memories = await listWeightiest(services.db, await filterOf(services, user, scope), least, MOST_CANDIDATES);
    return memories.sort((a, b) => Number(a.superseded_by !== null) - Number(b.superseded_by !== null));
  }
  if (query?.trim()) {
    const { items, messages, notice } = await searchMemories(services, user, {
      ...scope,
      query,
      limit: MOST_CANDIDATES,
    });
    return { items, messages: messages.slice(0, MOST_MESSAGES), important: await weightiest(1), notice };
  }
  const notice = (await settle(services, { user })) ? null : 'Some recent changes have not been read yet.';
  return { items: await weightiest(0), messages: [], important: [], notice };
}

/** A replaced sentence carries its successor, so no budget or filter can part them. */
function successorsOf({ text, replaced }: Memory, zone: string): string[] {
  return replaced
    .filter(({ quote }) => text.includes(quote.slice(0, 20)))
    .map(({ quote, valid_to, by }) => {
      const what = quote === text.trim() ? 'This' : JSON.stringify(quote);
      return `(${what} was replaced on ${dayAt(new Date(valid_to), zone)} by ${JSON.stringify(by.quote)})`;
    });
}

/** With its neighbours. No note's key begins with a line break. */
function exchangeOf(message: FoundMessage, zone: string): Candidate & Pick<FoundMessage, 'conversation' | 'position'> {
  const { conversation, position, before, after, partial, created_at } = message;
  const text = [before, message, after].flatMap((turn) => (turn ? `${turn.role}: ${turn.text}` : [])).join('\n');
  return {
    ...{ conversation, position, key: `\n${conversation} ${position}`, title: `Conversation ${conversation}` },
    ...{ text, partial, day: dayAt(created_at, zone), updated_at: created_at },
  };
}

/** Text for a prompt, so it holds no `index_only` note. The budget covers the whole answer as JSON. */
export async function readContext(services: Services, user: string, request: ContextQuery) {
  const zone = usableZone((await requireUser(services, user)).timezone, services.settings.timezone);
  const { items, messages, important, notice } = await candidatesFor(services, user, request);
  const question = request.query?.trim() && (await readQuestion(request.query, zone));
  const versions = question
    ? await versionsThen(
        services.db,
        user,
        question,
        items.map(({ key }) => key),
      )
    : undefined;
  function saidThen({ key }: Memory): string[] {
    const version = versions?.get(key);
    return version ? [`(${versionLine(version, zone)})`] : [];
  }
  const usable = (memories: Memory[]) =>
    memories
      .map((memory) => ({ ...memory, remarks: [...saidThen(memory), ...successorsOf(memory, zone)] }))
      .map((memory) => ({ ...memory, text: withoutFrontMatter(memory.text), day: dayAt(memory.updated_at, zone) }))
      .filter(({ index_only, text }) => !index_only && text.trim() !== '');
  const [notes, exchanges] = [usable(items), messages.map((message) => exchangeOf(message, zone))];
  const candidates = [...notes.slice(0, NOTES_FIRST), ...exchanges, ...notes.slice(NOTES_FIRST)];
  const frame = estimateTokens(JSON.stringify({ more: false, notice }));
  const packed = packContext(candidates, request.max_tokens - frame, usable(important));
  const taken = new Set(packed.sources.map(({ key }) => key));
  const quoted = exchanges.flatMap(({ key, conversation, position }) =>
    packed.sources.filter((source) => source.key === key).map(({ ref }) => ({ ref, conversation, position })),
  );
  return {
    context: packed.context,
    sources: packed.sources.filter(({ ref }) => !quoted.some((each) => each.ref === ref)),
    ...(quoted.length > 0 && { messages: quoted }),
    more: candidates.some(({ key }) => !taken.has(key)) || items.length === MOST_CANDIDATES,
    notice,
  };
}
