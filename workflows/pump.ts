import { condition, workflowInfo } from '@temporalio/workflow';
import { haltOf } from './activity-proxy.ts';
import type { Page, QueuedItem } from './contract.ts';
import { historyIsLong } from './history.ts';
import { SECOND } from './rules/duration.ts';
import { backoffMs } from './rules/retry.ts';
import { type Halt, itemKey } from './rules/run.ts';

/** `unfinished`: the history is long, so continue as new and then go on. */
export type PumpEnd = Halt | 'drained' | 'unfinished';

/**
 * Keeps `width` calls started until nothing is due. It asks for the next page while the last calls of this one run,
 * so the model never waits for it. It returns only once every call has ended. With `longCalls` it also looks for
 * work that comes due while they are out, at once when the count of `wakeups` grows, and puts off continuing as new,
 * which would have to wait for them.
 */
export async function pump<Work extends QueuedItem>(
  width: number,
  nextPage: (busy: string[]) => Promise<Page<Work>>,
  call: (item: Work) => Promise<Halt | null>,
  { longCalls = false, wakeups = (): number => 0 } = {},
): Promise<PumpEnd> {
  const busy = new Set<string>();
  let end: PumpEnd | undefined;
  let thrown: unknown;
  let looks = 0;

  async function start(item: Work) {
    busy.add(itemKey(item));
    try {
      const halt = await call(item);
      end ??= halt ?? undefined;
    } catch (error) {
      thrown = error;
    }
    busy.delete(itemKey(item));
  }

  while (!end && !thrown) {
    const [asked, heard] = [[...busy], wakeups()];
    const changed = () => busy.size < asked.length || wakeups() > heard;
    const page = await nextPage(asked).catch((error): Page<Work> => ({ items: [], more: false, halt: haltOf(error) }));
    for (const item of page.items) {
      await condition(() => busy.size < (page.width ?? width));
      if (!end && !thrown) void start(item);
    }
    if (page.items.length > 0) looks = 0;
    if (page.halt) end ??= page.halt;
    else if (page.items.length === 0 && !page.more) {
      // A call that is still out may fail, and so make its item due again.
      if (asked.length === 0) end ??= 'drained';
      else if (longCalls) await condition(changed, backoffMs(SECOND, looks++, 30 * SECOND));
      else await condition(changed);
    }
    const putOff = longCalls && busy.size > 0 && !workflowInfo().continueAsNewSuggested;
    if (historyIsLong() && !putOff) end ??= 'unfinished';
  }

  await condition(() => busy.size === 0);
  if (thrown || !end) throw thrown;
  return end;
}
