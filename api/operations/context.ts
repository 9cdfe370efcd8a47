import type { Services } from '../../activities/catalogue.ts';
import { packContext } from '../../core/context.ts';
import { readFrontMatter } from '../../core/front-matter.ts';
import { dayAt, usableZone } from '../../core/periods.ts';
import { estimateTokens } from '../../core/token-estimate.ts';
import { listWeightiest } from '../../store/memories.ts';
import { type MemoryFilter, searchMemories } from './memories.ts';
import { filterOf } from './search.ts';
import { settle } from './settling.ts';
import { requireUser } from './users.ts';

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
