import type { Extracted, Format } from '../../core/documents/formats.ts';
import { Refusal } from '../../core/documents/refusal.ts';
import { formatDuration } from '../../core/duration.ts';
import { codeOf } from '../../core/problem.ts';
import { PARSE_LIMIT_MS } from '../../core/time-limits.ts';
import type { AwakeClock } from '../awake-clock.ts';
import { THREAD_MEMORY_MB, type Threads } from '../threads.ts';

/** Throws a `Refusal` for a document that cannot be read. */
export type Extract = (format: Format, bytes: Uint8Array, signal?: AbortSignal) => Promise<Extracted>;

export const CAPS = { timeMs: PARSE_LIMIT_MS, growthBytes: 2 * THREAD_MEMORY_MB * 2 ** 20 };
const MEASURE_EVERY_MS = 50;

const tooHeavy = (cost: string) => new Refusal('too_heavy', `Reading it takes ${cost}. Split it.`);

/** Reads one document at a time, so that notes always have a thread left and each document is charged its own cost. */
export function createExtractor(threads: Threads, clock: AwakeClock, caps = CAPS): Extract {
  let turn: Promise<unknown> = Promise.resolve();

  const extract: Extract = async (format, bytes, outer) => {
    const limit = clock.limit(caps.timeMs, () => tooHeavy(`more than ${formatDuration(caps.timeMs)}`));
    // A thread's own cap covers only its heap, and not the buffers that a file is unpacked into.
    const [memory, most] = [new AbortController(), process.memoryUsage.rss() + caps.growthBytes];
    const measuring = setInterval(() => {
      if (process.memoryUsage.rss() > most) memory.abort(tooHeavy('too much memory'));
    }, MEASURE_EVERY_MS);
    const signal = AbortSignal.any([limit.signal, memory.signal, ...(outer ? [outer] : [])]);
    try {
      signal.throwIfAborted();
      const result = await threads.run('extractDocument', { format, bytes }, signal);
      if ('refusal' in result) throw new Refusal(result.refusal, result.message);
      return result;
    } catch (error) {
      signal.throwIfAborted();
      throw codeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY' ? tooHeavy('too much memory') : error;
    } finally {
      limit.clear();
      clearInterval(measuring);
    }
  };

  return (...document) => {
    const result = turn.then(() => extract(...document));
    turn = result.catch(() => {});
    return result;
  };
}
