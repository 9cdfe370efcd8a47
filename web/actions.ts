import { isOutage, messageOf } from './api.ts';
import { cell } from './state.ts';
import { t } from './words.ts';

/** What an action did, and how to take it back. */
export interface Deed {
  said: string;
  undo?: Change | undefined;
  failed?: boolean;
}

/** Whatever else than a deed it returns goes unsaid. */
export type Change = () => Promise<unknown>;

const DOUBLE_CLICK = { ms: 500, pixels: 20 };

/** A failure that is not `passing` stays until it is closed. */
export const notice = cell<(Deed & { passing?: boolean }) | null>(null);
/** Counts the page's own changes, which show without waiting for the pulse. */
export const changes = cell(0);

export const deed = (said: string, undo?: Change): Deed => ({ said, undo });
const isDeed = (result: unknown): result is Deed => typeof result === 'object' && result !== null && 'said' in result;

/** Makes a change, and says how it went. */
export async function act(change: Change, explain = messageOf): Promise<void> {
  try {
    const result = await change();
    notice.set(isDeed(result) ? result : null);
  } catch (error) {
    notice.set({ said: explain(error), failed: true, passing: isOutage(error) });
  }
  changes.set(changes.get() + 1);
}

export function takeBack(): void {
  const { said = '', undo } = notice.get() ?? {};
  if (!undo) return;
  notice.set(null);
  act(() => undo().then((result) => (isDeed(result) ? result : deed(t('Taken back: {what}', { what: said })))));
}

/** The next row slides under the pointer after an action, so a second click on that spot reaches nothing. */
export function ignoreSecondClick(first: MouseEvent): void {
  if (first.detail === 0) return;
  const stop = new AbortController();
  function swallow(click: MouseEvent) {
    const near = Math.hypot(click.clientX - first.clientX, click.clientY - first.clientY) < DOUBLE_CLICK.pixels;
    const second = click.detail > 1 || (click.detail === 1 && click.timeStamp - first.timeStamp < DOUBLE_CLICK.ms);
    if (!near || !second) return stop.abort();
    click.preventDefault();
    click.stopPropagation();
  }
  addEventListener('click', swallow, { capture: true, signal: stop.signal });
}
