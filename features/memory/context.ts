import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import { estimateTokens } from '../../models/token-estimate.ts';
import { requireUser } from '../../platform/db/users.ts';
import { readFrontMatter } from '../../platform/markdown/front-matter.ts';
import { dayAt, usableZone } from '../../platform/time/periods.ts';
import { filterOf } from '../search/index.ts';
import { packContext } from './context-budget.ts';
import { type MemoryFilter, searchMemories } from './operations.ts';
import { listWeightiest, type Memory } from './store.ts';

const MOST_CANDIDATES = 100;

export interface ContextQuery extends MemoryFilter {
  query?: string | undefined;
  max_tokens: number;
}

const withoutFrontMatter = (text: string) => text.slice(readFrontMatter(text).bodyOffset);

/** What matches the query, and what was saved as important. Without a query, the most important and the newest. */
async function candidatesFor(services: Services, user: string, { query, ...given }: ContextQuery) {
  const scope = { ...given, orNoProject: true, forAgent: true };
  const weightiest = async (least: number) =>
    listWeightiest(services.db, await filterOf(services, user, scope), least, MOST_CANDIDATES);
  if (query?.trim()) {
    const { items, notice } = await searchMemories(services, user, { ...scope, query, limit: MOST_CANDIDATES });
    return { items, important: await weightiest(1), notice };
  }
  const notice = (await settle(services, { user })) ? null : 'Some recent changes have not been read yet.';
  return { items: await weightiest(0), important: [], notice };
}

/** Text for a prompt, so it holds no `index_only` note. The budget covers the whole answer as JSON. */
export async function readContext(services: Services, user: string, request: ContextQuery) {
  const zone = usableZone((await requireUser(services, user)).timezone, services.settings.timezone);
  const { items, important, notice } = await candidatesFor(services, user, request);
  const usable = (memories: Memory[]) =>
    memories
      .map((memory) => ({ ...memory, text: withoutFrontMatter(memory.text), day: dayAt(memory.updated_at, zone) }))
      .filter(({ index_only, text }) => !index_only && text.trim() !== '');
  const candidates = usable(items);
  const frame = estimateTokens(JSON.stringify({ more: false, notice }));
  const packed = packContext(candidates, request.max_tokens - frame, usable(important));
  const taken = new Set(packed.sources.map(({ key }) => key));
  return { ...packed, more: candidates.some(({ key }) => !taken.has(key)) || items.length === MOST_CANDIDATES, notice };
}
