import { useEffect, useState } from 'preact/hooks';
import { type Answer, ApiError, createClient } from '../workers/client/client.ts';
import { cell } from './state.ts';
import { t } from './words.ts';

export type { Answer, Input, Item } from '../workers/client/client.ts';

const RECONNECT_MS = 2000;

export const session = cell<Answer<'get', '/v1/session'> | undefined>(undefined);
export const offline = cell(false);
export const notice = cell<{ text: string; failed: boolean } | null>(null);
/** Raised by every change that the page makes, and when the connection is back. All that is shown then loads again. */
const revision = cell(0);
const refresh = () => revision.set(revision.get() + 1);

async function reconnect(): Promise<void> {
  if (offline.get()) return;
  offline.set(true);
  const probe = createClient({ url: '' });
  do await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  while (!(await probe.get('/healthz').catch(() => false)));
  offline.set(false);
  refresh();
}

class Unreachable extends Error {}

export const api = createClient({
  url: '',
  async fetch(url, init) {
    const response = await fetch(url, init).catch(() => undefined);
    init?.signal?.throwIfAborted();
    // The last two are a proxy's way to say so.
    if (!response || response.status === 502 || response.status === 504) {
      reconnect();
      throw new Unreachable(t('Nightloom does not answer.'));
    }
    if (response.status === 401 && session.get()?.role) session.set({ role: null, user: null });
    return response;
  },
});

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Makes a change, and says how it went. */
export async function act(change: () => Promise<unknown>, done?: string): Promise<void> {
  try {
    await change();
    notice.set(done ? { text: done, failed: false } : null);
  } catch (error) {
    notice.set({ text: messageOf(error), failed: true });
  }
  refresh();
}

export interface Loaded<T> {
  data?: T | undefined;
  error?: string | undefined;
  missing?: boolean;
}

interface LoadOptions {
  everyMs?: number;
  /** It is too large to load again after every change. */
  once?: boolean;
}

/** What was loaded stays while it loads again, or cannot. It goes when `subject` changes. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, subject: unknown[], options: LoadOptions = {}) {
  const { everyMs, once } = options;
  const [of, seen] = [JSON.stringify(subject), revision.use()];
  const [loaded, setLoaded] = useState<Loaded<T> & { of?: string }>({});
  const [turn, setTurn] = useState(0);
  useEffect(() => {
    const stop = new AbortController();
    let timer: number | undefined;
    async function run() {
      try {
        const data = await load(stop.signal);
        if (!stop.signal.aborted) setLoaded({ of, data });
      } catch (error) {
        if (stop.signal.aborted) return;
        const missing = error instanceof ApiError && error.status === 404;
        setLoaded((last) => {
          const data = last.of === of && !missing ? last.data : undefined;
          return { of, data, missing, error: data && error instanceof Unreachable ? undefined : messageOf(error) };
        });
      }
      if (!stop.signal.aborted) wait();
    }
    function wait() {
      if (everyMs) timer = setTimeout(() => (document.hidden ? wait() : run()), everyMs);
    }
    run();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [of, turn, everyMs, once && loaded.of === of && loaded.error ? seen : !once && seen]);
  const current: Loaded<T> = loaded.of === of ? loaded : {};
  return { ...current, reload: () => setTurn((last) => last + 1) };
}

interface Page {
  items: unknown[];
  next: string | null;
}

export type Pages<P extends Page> = Loaded<P> & { more?: (() => void) | undefined };

/** The first page of a list, and as many more as were asked for. */
export function usePages<P extends Page>(
  load: (cursor: string | undefined, signal: AbortSignal) => Promise<P>,
  subject: unknown[],
  options?: LoadOptions,
): Pages<P> {
  const of = JSON.stringify(subject);
  const [wanted, setWanted] = useState({ of, pages: 1 });
  const pages = wanted.of === of ? wanted.pages : 1;
  const loaded = useLoad(
    async (signal) => {
      let list = await load(undefined, signal);
      for (let page = 1; page < pages && list.next; page++) {
        const { items, next } = await load(list.next, signal);
        list = { ...list, items: [...list.items, ...items], next };
      }
      return list;
    },
    subject,
    options,
  );
  function more() {
    setWanted({ of, pages: pages + 1 });
    loaded.reload();
  }
  return { ...loaded, more: loaded.data?.next ? more : undefined };
}
