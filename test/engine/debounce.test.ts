import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readSettings } from '../../workers/settings.ts';
import { NO_DEBT, nextBuildAt, withWrite } from '../../workflows/rules/debounce.ts';
import { HOUR, MINUTE, SECOND } from '../../workflows/rules/duration.ts';

const DEFAULTS = { ...readSettings({}).evolve, enabled: true, lastSuccessAt: null };
const written = (...times) => times.reduce(withWrite, NO_DEBT);

const span = fc.nat(3 * HOUR);
const pacings = fc.record({ quietMs: span, minIntervalMs: span, maxWaitMs: fc.oneof(fc.constant(0), span) });
const policies = fc
  .tuple(pacings, fc.option(span))
  .map(([pacing, lastSuccessAt]) => ({ ...pacing, lastSuccessAt, enabled: true }));
const writeTimes = fc
  .array(fc.oneof(fc.nat(10 * MINUTE), span), { minLength: 1, maxLength: 80, size: 'max' })
  .map((gaps) => gaps.map((_, n) => gaps.slice(0, n + 1).reduce((total, gap) => total + gap)));
const check = (...args) => fc.assert(fc.property(...(args as [any, any])), { seed: 7723, numRuns: 300 });

/** Plays the writes against the rule, with builds that take no time. */
function builds(times, pacing) {
  const made = [];
  let [debt, covered] = [NO_DEBT, []];
  for (const at of [...times, Infinity]) {
    const previous = made.at(-1)?.at ?? null;
    const due = nextBuildAt(debt, { ...pacing, enabled: true, lastSuccessAt: previous });
    if (due !== null && due <= at) {
      made.push({ at: due, previous, covered });
      [debt, covered] = [NO_DEBT, []];
    }
    debt = withWrite(debt, at);
    covered.push(at);
  }
  return made;
}

describe('with the default settings, a build', () => {
  it('starts 300 s after the last write', () => {
    expect(nextBuildAt(written(0, 100 * SECOND), DEFAULTS)).toBe(400 * SECOND);
  });

  it('starts at least 1800 s after the last success', () => {
    expect(nextBuildAt(written(10 * SECOND), { ...DEFAULTS, lastSuccessAt: 0 })).toBe(1800 * SECOND);
  });

  it('comes every 2 h for someone who never pauses', () => {
    const everyMinute = Array.from({ length: 300 }, (_, n) => n * MINUTE);
    expect(builds(everyMinute, DEFAULTS).map(({ at }) => at / MINUTE)).toEqual([120, 240, 304]);
  });
});

describe('whatever the writes and the settings', () => {
  it('every write is in exactly one build, which begins after it and within the longest wait', () => {
    check(writeTimes, pacings, (times, pacing) => {
      const made = builds(times, pacing);
      expect(made.flatMap(({ covered }) => covered)).toEqual(times);
      for (const { at, covered } of made) {
        expect(at).toBeGreaterThanOrEqual(covered.at(-1));
        if (pacing.maxWaitMs > 0) expect(at - covered[0]).toBeLessThanOrEqual(pacing.maxWaitMs);
      }
    });
  });

  it('a build begins as soon as it is quiet and rested, and sooner only at the longest wait', () => {
    check(writeTimes, pacings, (times, pacing) => {
      for (const { at, previous, covered } of builds(times, pacing)) {
        const allowed = (time) =>
          time - covered.at(-1) >= pacing.quietMs && (previous === null || time - previous >= pacing.minIntervalMs);
        expect(allowed(at - 1)).toBe(false);
        expect(allowed(at) || (pacing.maxWaitMs > 0 && at - covered[0] === pacing.maxWaitMs)).toBe(true);
      }
    });
  });

  it('a request skips every wait, and is all that counts while switched off', () => {
    check(writeTimes, policies, fc.option(span), span, (times, policy, retryAt, requestedAt) => {
      const debt = { ...written(...times), retryAt };
      expect(nextBuildAt(debt, { ...policy, enabled: false })).toBeNull();
      for (const enabled of [true, false]) {
        expect(nextBuildAt({ ...debt, requestedAt }, { ...policy, enabled })).toBe(requestedAt);
      }
    });
  });

  it('no write puts off a retry, and without a debt there is no build', () => {
    check(writeTimes, policies, span, (times, policy, retryAt) => {
      expect(nextBuildAt({ ...written(...times), retryAt }, policy)).toBeLessThanOrEqual(retryAt);
      expect(nextBuildAt({ ...NO_DEBT, retryAt }, policy)).toBe(retryAt);
      expect(nextBuildAt(NO_DEBT, policy)).toBeNull();
    });
  });
});
