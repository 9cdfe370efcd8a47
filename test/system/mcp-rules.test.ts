import fc from 'fast-check';
import { expect, test } from 'vitest';
import { periodNamed } from '../../features/digests/period-names.ts';
import { shortestPath } from '../../features/graph/walk.ts';
import { packContext } from '../../features/memory/context-budget.ts';
import { estimateTokens } from '../../models/token-estimate.ts';
import { periodOf } from '../../platform/time/periods.ts';

const RUNS = { seed: 5, numRuns: 150 };
const candidate = (text, key = 'k') => ({ key, text, partial: false, day: '2026-03-02', updated_at: new Date(0) });

test('a context stays within its budget, in order, and only its best memory is ever cut', () => {
  const text = fc.oneof(fc.lorem({ maxCount: 150 }), fc.string({ unit: 'grapheme', minLength: 1, maxLength: 150 }));
  const texts = fc.array(
    text.filter((each) => each.trim() !== ''),
    { minLength: 1, maxLength: 20 },
  );
  const property = fc.property(texts, fc.integer({ min: 150, max: 1500 }), (all, budget) => {
    const packed = packContext(
      all.map((each, rank) => candidate(each, String(rank))),
      budget,
    );
    expect(estimateTokens(JSON.stringify(packed))).toBeLessThanOrEqual(budget);
    const ranks = packed.sources.map(({ key }) => Number(key));
    expect([ranks[0], ranks]).toEqual([0, ranks.toSorted((a, b) => a - b)]);
    for (const { key, ref, partial } of packed.sources) {
      if (partial) expect(key).toBe('0');
      else expect(packed.context).toContain(`[${ref}] 2026-03-02\n${all[key].trim()}`);
    }
    expect(packed.context).not.toMatch(/\p{Cs}/u);
  });
  fc.assert(property, RUNS);
});

test('the most important memory has room whatever the matches take, and the best match still leads', () => {
  const texts = fc.array(fc.lorem({ maxCount: 150 }), { minLength: 1, maxLength: 20 });
  const property = fc.property(texts, texts, fc.integer({ min: 270, max: 1500 }), (matches, important, budget) => {
    const named = (all, prefix) => all.map((each, rank) => candidate(each, `${prefix}${rank}`));
    const packed = packContext(named(matches, 'match'), budget, named(important, 'important'));
    expect(estimateTokens(JSON.stringify(packed))).toBeLessThanOrEqual(budget);
    expect(packed.sources[0].key).toBe('match0');
    expect(packed.sources.map(({ key }) => key)).toContain('important0');
  });
  fc.assert(property, { ...RUNS, numRuns: 40 });
});

test('a path is a chain between its ends, and none is shorter', () => {
  const node = fc.constantFrom(...'abcdefgh');
  const property = fc.property(fc.array(fc.tuple(node, node), { maxLength: 12 }), node, node, (pairs, from, to) => {
    const edges = pairs.map(([source, target]) => ({
      source,
      target,
      relation: 'uses',
      origin: 'model',
      evidence: [],
    }));
    const path = shortestPath({ edges } as any, [from], [to], new Set());
    let [reached, steps] = [[from] as string[], 0];
    for (; steps < 9 && !reached.includes(to); steps++) {
      reached = [...new Set([...reached, ...pairs.filter((pair) => pair.some((end) => reached.includes(end))).flat()])];
    }
    expect(path?.length).toBe(steps === 9 ? undefined : steps);
    const end = path?.reduce((at, { source, target }) => (at === source ? target : at === target ? source : ''), from);
    expect(end).toBe(path && to);
  });
  fc.assert(property, RUNS);
});

test("every period is found by its own name, whatever today's date", () => {
  const day = fc.date({ min: new Date('1900-01-01'), max: new Date('2200-01-01'), noInvalidDate: true });
  const property = fc.property(day, fc.constantFrom('day', 'week', 'month'), (date, unit) => {
    const period = periodOf(unit, date.toISOString().slice(0, 10));
    expect(periodNamed(period.name, '2026-03-02')).toEqual({ unit, ...period });
  });
  fc.assert(property, RUNS);
});

test.each([
  ['Yesterday', '2026-12-31'],
  ['this week', '2026-W53'],
  ['last_month', '2026-12'],
  ['2026-w10', '2026-W10'],
  ...['2025-W53', '2026-13', '2026', '0000-01', '9999-W52', '2026-03-02T10:00', 'constructor'].map((text) => [
    text,
    undefined,
  ]),
])('on 2027-01-01, %s names %s', (text, name) => {
  expect(periodNamed(text, '2027-01-01')?.name).toBe(name);
});
