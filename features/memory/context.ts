import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import { estimateTokens } from '../../models/token-estimate.ts';
import { requireUser } from '../../platform/db/users.ts';
import { readFrontMatter } from '../../platform/markdown/front-matter.ts';
import { dayAt, usableZone } from '../../platform/time/periods.ts';
import { filterOf } from '../search/index.ts';
import { packContext } from './context-budget.ts';
import { type MemoryFilter, searchMemories } from './operations.ts';
import { listWeightiest } from './store.ts';

const MOST_CANDIDATES = 100;

export interface ContextQuery extends MemoryFilter {
  query?: string | undefined;
  max_tokens: number;
}

const withoutFrontMatter = (text: string) => text.slice(readFrontMatter(text).bodyOffset);

async function candidatesFor(services: Services, user: string, { query, ...filter }: ContextQuery) {
  if (query?.trim()) return searchMemories(services, user, { ...filter, query, limit: MOST_CANDIDATES });
  const settled = await settle(services, { user });
  const items = await listWeightiest(
    services.db,
    await filterOf(services, user, { ...filter, forAgent: true }),
    MOST_CANDIDATES,
  );
  return { items, notice: settled ? null : 'Some recent changes have not been read yet.' };
}

/** Text for a prompt, so it holds no `index_only` note. The budget covers the whole answer as JSON. */
export async function readContext(services: Services, user: string, request: ContextQuery) {
  const zone = usableZone((await requireUser(services, user)).timezone, services.settings.timezone);
  const { items, notice } = await candidatesFor(services, user, request);
  const candidates = items
    .map((memory) => ({ ...memory, text: withoutFrontMatter(memory.text), day: dayAt(memory.updated_at, zone) }))
    .filter(({ index_only, text }) => !index_only && text.trim() !== '');
  const frame = estimateTokens(JSON.stringify({ more: false, notice }));
  const packed = packContext(candidates, request.max_tokens - frame);
  return { ...packed, more: packed.sources.length < candidates.length || items.length === MOST_CANDIDATES, notice };
}
