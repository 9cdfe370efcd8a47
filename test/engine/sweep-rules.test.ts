import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { retryAfter } from '../../activities/sweep/ending.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../workflows/rules/duration.ts';
import { enqueue, takeTurn } from '../../workflows/rules/lane.ts';
import { afterFailure, backoffMs } from '../../workflows/rules/retry.ts';
import { combinedResult, outcomeOf } from '../../workflows/rules/run.ts';
import {
  activityLimitMs,
  itemLimitMs,
  modelCallLimitMs,
  paceAfterCall,
  paceAfterTimeout,
  SLICE_MS,
} from '../../workflows/rules/time-limits.ts';

const holds = (...args) => fc.assert((fc.property as any)(...args), { seed: 3, numRuns: 200 });

describe('a lane', () => {
  const JOBS = 4;
  const request = fc
    .record({
      order: fc.nat(JOBS - 1),
      key: fc.constantFrom(undefined, undefined, 'k1', 'k2'),
      triggers: fc.tuple(fc.constantFrom('write', 'schedule', 'retry')),
      replyTo: fc.array(fc.constantFrom('t1', 't2', 't3'), { maxLength: 1 }),
    })
    .map((asked) => ({ ...asked, job: `job-${asked.order}` }));
  const queued = (requests) => requests.reduce((queue, each) => enqueue(queue, each), []);
  const identity = ({ job, key }) => `${job} ${key}`;

  test('holds one entry for each job and key, in catalogue order and then in order of arrival', () => {
    holds(fc.array(request), (requests) => {
      const sorted = requests.toSorted((a, b) => a.order - b.order);
      expect(queued(requests).map(identity)).toEqual([...new Set(sorted.map(identity))]);
    });
  });

  test('loses no trigger and no waiter in folding, and is not changed by a repeat', () => {
    holds(fc.array(request), (requests) => {
      const queue = queued(requests);
      for (const asked of requests) {
        const entry = queue.find((each) => identity(each) === identity(asked));
        expect(entry.triggers).toEqual(expect.arrayContaining(asked.triggers));
        expect(entry.replyTo).toEqual(expect.arrayContaining(asked.replyTo));
        expect(enqueue(queue, asked)).toEqual(queue);
      }
    });
  });

  test('keeps only the latest ticks of a run that lasts for days', () => {
    const ticks = [...Array(3000).keys()].map((n) => ({ job: 'a', order: 0, triggers: [], replyTo: [`${n}`] }));
    const [{ replyTo }] = queued(ticks);
    expect([replyTo.length, replyTo.at(-1)]).toEqual([100, '2999']);
  });

  test('gives every waiting job a turn within two rounds, however often the others are woken', () => {
    holds(fc.array(fc.array(request), { minLength: 30, maxLength: 40 }), (arrivals) => {
      let round = { queue: [], served: [] };
      let waited = {};
      for (const requests of arrivals) {
        const { request: taken, ...rest } = takeTurn({ ...round, queue: queued([...round.queue, ...requests]) });
        round = rest;
        if (!taken) expect(round).toEqual({ queue: [], served: [] });
        waited = Object.fromEntries(
          round.queue.map(({ job }) => [job, job === taken.job ? 0 : (waited[job] ?? 0) + 1]),
        );
        expect(Math.max(0, ...Object.values<number>(waited))).toBeLessThanOrEqual(2 * (JOBS - 1));
      }
    });
  });
});

describe('retries', () => {
  const base = fc.integer({ min: 10, max: HOUR });

  test('a backoff begins at its base and doubles up to a quarter of an hour', () => {
    holds(base, fc.oneof(fc.nat(20), fc.nat()), (baseMs, setbacks) => {
      expect(backoffMs(baseMs, 0)).toBe(baseMs);
      expect(backoffMs(baseMs, setbacks + 1)).toBe(
        Math.min(2 * backoffMs(baseMs, setbacks), Math.max(baseMs, 15 * MINUTE)),
      );
    });
  });

  test('an item is set aside for a day at its third fault, and what is no fault of its own uses no attempt', () => {
    holds(base, fc.array(fc.constantFrom('item', 'nobody')), (baseMs, blames) => {
      let [before, faults] = [undefined, 0];
      for (const blame of blames) {
        const { attempts, setAside, retryInMs } = afterFailure(blame, before, baseMs);
        faults += Number(blame === 'item');
        expect([attempts, setAside, retryInMs === DAY]).toEqual([faults, faults >= 3, faults >= 3]);
        expect(retryInMs).toBeGreaterThanOrEqual(baseMs);
        before = attempts;
      }
    });
  });

  test('a first bad answer uses no attempt, and bad answers alone set an item aside at the third', () => {
    holds(base, (baseMs) => {
      const first = afterFailure('answer', undefined, baseMs);
      const second = afterFailure('answer', first.attempts, baseMs);
      expect(first).toEqual({ attempts: 0, setAside: false, retryInMs: 0 });
      expect([second.setAside, afterFailure('answer', second.attempts, baseMs).setAside]).toEqual([false, true]);
    });
  });
});

describe('outcomes', () => {
  test('a run fails only if it was stopped, or if it failed on all that it tried', () => {
    holds(fc.nat(2), fc.nat(2), (processed, failed) => {
      expect(outcomeOf({ processed, failed }, { outcome: 'deferred', code: 'away' })).toBe('deferred');
      expect(outcomeOf({ processed, failed }, null) === 'failed').toBe(processed === 0 && failed > 0);
      expect(outcomeOf({ processed, failed }, null) === 'idle').toBe(processed + failed === 0);
    });
  });

  test('runs taken together have no result until all have ended, and then the worst outcome', () => {
    const part = (outcome) => ({ outcome, processed: 1, failed: 0, rescued: 2, reason: outcome });
    expect(combinedResult(part('done'), [part(null)])).toBeUndefined();
    expect(combinedResult(part('idle'), [part('deferred'), part('done')])).toEqual({
      ...part('deferred'),
      processed: 3,
    });
  });
});

describe('time limits', () => {
  const [FLOOR_MS, CEILING_MS] = [30 * SECOND, 10 * MINUTE];
  const pace = fc.oneof(fc.nat(3 * MINUTE), fc.nat(HOUR));
  const limit = (paceMs, reasoning = false) => modelCallLimitMs(paceMs, FLOOR_MS, reasoning);

  test('a call has 30 s to 10 min, 180 s or more on a reasoning model, and 10 min until a pace is known', () => {
    holds(pace, fc.nat(MINUTE), fc.boolean(), (paceMs, slowerMs, reasoning) => {
      expect(limit(undefined, reasoning)).toBe(CEILING_MS);
      expect(limit(paceMs, reasoning)).toBeGreaterThanOrEqual(reasoning ? 180 * SECOND : FLOOR_MS);
      expect(limit(paceMs, reasoning)).toBeLessThanOrEqual(limit(paceMs + slowerMs, reasoning));
      expect(limit(paceMs + slowerMs, reasoning)).toBeLessThanOrEqual(CEILING_MS);
    });
  });

  test('a timeout doubles the next limit', () => {
    holds(pace, fc.boolean(), (paceMs, reasoning) => {
      const before = limit(paceMs, reasoning);
      expect(limit(paceAfterTimeout(before), reasoning)).toBe(Math.min(CEILING_MS, 2 * before));
    });
  });

  test('the pace follows a slow call at once, and one quick call barely lowers it', () => {
    holds(fc.option(pace, { nil: undefined }), fc.nat(CEILING_MS), (paceMs, tookMs) => {
      const after = paceAfterCall(paceMs, tookMs);
      expect(after).toBeGreaterThanOrEqual(Math.max(tookMs, Math.floor(0.95 * (paceMs ?? 0))));
      expect(after).toBeLessThanOrEqual(Math.max(tookMs, paceMs ?? 0));
    });
  });

  test('an item that begins at the end of a slice runs out of time before its activity does', () => {
    for (const executor of ['sql', 'network', 'model'] as const) {
      expect(activityLimitMs(executor)).toBeGreaterThan(SLICE_MS + itemLimitMs(executor));
    }
    expect(itemLimitMs('model')).toBeGreaterThan(2 * CEILING_MS);
  });
});

test('a retry that came due as its run ended waits a minute at most, however long the retry delay', () => {
  const waitWith = (retryDelayMs) => retryAfter(null, { readyInMs: 0, alarmInMs: null }, 0, { retryDelayMs });
  expect([waitWith(5000), waitWith(3_600_000)]).toEqual([5000, 60_000]);
});
