import { type Answer, ApiError, createClient } from '../workers/client/client.ts';
import { cell } from './state.ts';
import { t } from './words.ts';

export type { Answer, Input, Item } from '../workers/client/client.ts';

const BEAT_MS = 2000;
/** Not all is in the database: the model's server may have come back. */
const STALEST_MS = 30_000;

export const session = cell<Answer<'get', '/v1/session'> | undefined>(undefined);
/** Why nothing can be read just now. */
export const outage = cell<Error | null>(null);
/** All that is shown loads again when this changes. */
export const pulse = cell('');

export class Unreachable extends Error {}

export const isOutage = (error: unknown): error is Error =>
  error instanceof Unreachable || (error instanceof ApiError && error.status === 503);
export const isMissing = (error: unknown) => error instanceof ApiError && error.status === 404;
export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

export const api = createClient({
  url: '',
  async fetch(url, init) {
    const response = await fetch(url, init).catch(() => undefined);
    init?.signal?.throwIfAborted();
    // The last two are a proxy's way to say so.
    if (!response || response.status === 502 || response.status === 504) {
      throw new Unreachable(t('Nightloom does not answer.'));
    }
    return response;
  },
});

/** Another tab may have signed in or out, so each beat asks who this is. */
async function beat(): Promise<void> {
  const asked = session.get();
  try {
    const who = await api.get('/v1/session');
    if (session.get() === asked && JSON.stringify(who) !== JSON.stringify(asked)) session.set(who);
    if (who.role) pulse.set(`${(await api.get('/v1/pulse')).pulse} ${Math.floor(Date.now() / STALEST_MS)}`);
    outage.set(null);
  } catch (error) {
    if (!isOutage(error)) return;
    outage.set(error);
    pulse.set('');
  }
}

/** The page's one poll. A hidden tab makes none. */
export async function followService(): Promise<never> {
  for (let first = true; ; first = false) {
    if (first || !document.hidden) await beat();
    await new Promise((resolve) => setTimeout(resolve, BEAT_MS));
  }
}
