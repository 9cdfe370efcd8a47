import { useEffect, useRef, useState } from 'preact/hooks';
import { changes } from './actions.ts';
import { isMissing, isOutage, messageOf, pulse } from './api.ts';
import { usePresses } from './place.ts';

/** A load rests this many times as long as it took, so that an open page never keeps a busy service busy. */
const REST = 3;

export interface Loaded<T> {
  data?: T | undefined;
  error?: string | undefined;
}

interface LoadOptions {
  /** For what costs too much to load at every pulse: it loads again when this changes. */
  follows?: string;
  /** It loads again at once when this changes. */
  size?: number;
}

/** Loads, and follows the data from then on. What was loaded stays while it loads again, and goes with `subject`. */
export function useLoad<T>(
  load: (signal: AbortSignal) => Promise<T>,
  subject: unknown[],
  options: LoadOptions = {},
): Loaded<T> {
  const [of, beat, changed] = [JSON.stringify(subject), pulse.use(), changes.use()];
  const [loaded, setLoaded] = useState<Loaded<T> & { of?: string; failed?: boolean }>({});
  const cue = loaded.failed ? beat : (options.follows ?? beat);
  const now = useRef({ load, cue, wake() {} }).current;
  Object.assign(now, { load, cue });
  useEffect(() => now.wake(), [cue]);

  useEffect(() => {
    const stop = new AbortController();
    async function run() {
      try {
        const data = await now.load(stop.signal);
        if (stop.signal.aborted) return;
        // What has not changed stays the same object, and so is not parsed or laid out again.
        setLoaded((last) => ({ of, data: JSON.stringify(last.data) === JSON.stringify(data) ? last.data : data }));
      } catch (error) {
        if (stop.signal.aborted) return;
        setLoaded((last) => {
          const data = last.of === of && !isMissing(error) ? last.data : undefined;
          return { of, data, failed: true, error: data && isOutage(error) ? undefined : messageOf(error) };
        });
      }
    }
    async function follow() {
      while (!stop.signal.aborted) {
        const [seen, began] = [now.cue, performance.now()];
        await run();
        await new Promise((resolve) => setTimeout(resolve, Math.min(10_000, REST * (performance.now() - began))));
        while (now.cue === seen && !stop.signal.aborted) {
          await new Promise<void>((wake) => Object.assign(now, { wake }));
        }
      }
    }
    follow();
    return () => stop.abort();
  }, [of, options.size, options.follows === undefined && changed]);
  return loaded.of === of ? loaded : {};
}

interface Page {
  items: unknown[];
  next: string | null;
}

export type Pages<P extends Page> = Loaded<P> & { more?: (() => void) | undefined };

/** The first page of a list, and as many more as the address asks for under the list's name. */
export function usePages<P extends Page>(
  name: string,
  load: (cursor: string | undefined, signal: AbortSignal) => Promise<P>,
  subject: unknown[],
  options?: LoadOptions,
): Pages<P> {
  const [presses, more] = usePresses(name);
  const loaded = useLoad(
    async (signal) => {
      let list = await load(undefined, signal);
      for (let page = 0; page < presses && list.next; page++) {
        const { items, next } = await load(list.next, signal);
        list = { ...list, items: [...list.items, ...items], next };
      }
      return list;
    },
    subject,
    { ...options, size: presses },
  );
  return { ...loaded, more: loaded.data?.next ? more : undefined };
}
