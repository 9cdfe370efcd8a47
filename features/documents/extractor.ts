import { codeOf } from '../../platform/problem.ts';
import { THREAD_MEMORY_MB, type Threads } from '../../platform/threads.ts';
import type { AwakeClock } from '../../platform/time/awake-clock.ts';
import { formatDuration } from '../../workflows/rules/duration.ts';
import { PARSE_LIMIT_MS } from '../../workflows/rules/time-limits.ts';
import type { extractDocument } from './formats/extract.ts';
import type { Extracted, Format } from './formats.ts';
import { Refusal } from './refusal.ts';

/** Throws a `Refusal` for a document that cannot be read. */
export type Extract = (format: Format, bytes: Uint8Array, signal?: AbortSignal) => Promise<Extracted>;

export const CAPS = { timeMs: PARSE_LIMIT_MS, growthBytes: 2 * THREAD_MEMORY_MB * 2 ** 20 };
const MEASURE_EVERY_MS = 50;

const tooHeavy = (cost: string) => new Refusal('too_heavy', `Reading it takes ${cost}. Split it.`);

let turn: Promise<unknown> = Promise.resolve();

/** A process reads one document at a time, so that notes always have a thread left and each document is charged its own cost. */
export function createExtractor({ threads, clock }: { threads: Threads; clock: AwakeClock }, caps = CAPS): Extract {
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
      const result = await threads.run<typeof extractDocument>(
        'features/documents/formats/extract.ts#extractDocument',
        { format, bytes },
        signal,
      );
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
