import fc from 'fast-check';
import { expect, test } from 'vitest';
import { contextStart, packConversation } from '../../features/memory/conversations/context.ts';
import { foldPoint, tokensOf } from '../../features/memory/conversations/conversation.ts';
import { extended, passageOf } from '../../features/memory/conversations/running-summary.ts';
import { estimateTokens } from '../../models/token-estimate.ts';

const RUNS = { seed: 7, numRuns: 100 };
const CALL = [{ id: 'c', name: 'look', arguments: '{}' }];

/** `u` is the user, `a` the assistant, `c` a call and `r` the result of the oldest call that waits. */
function conversationOf(kinds: string, contentAt = (_) => 'word '.repeat(30)) {
  const waiting = [];
  return [...kinds].map((kind, index) => {
    const answers = (kind === 'r' && waiting.shift()) || null;
    if (kind === 'c') waiting.push(index + 1);
    const role = kind === 'u' ? 'user' : answers ? 'tool' : 'assistant';
    const message: any = { role, content: contentAt(index), ...(kind === 'c' && { tool_calls: CALL }) };
    return {
      position: index + 1,
      role,
      tokens: tokensOf(message),
      calls: Number(kind === 'c'),
      answers,
      message,
    } as const;
  });
}

const pointIn = (all, budget) =>
  foldPoint(all, { folded: 0, budget, liveTokens: all.reduce((sum, { tokens }) => sum + tokens, 0) });

const conversations = fc
  .array(fc.tuple(fc.constantFrom(...'uacr'), fc.constantFrom('word ', '茶', '"\n'), fc.nat(300)), {
    minLength: 1,
    maxLength: 30,
    size: 'max',
  })
  .map((parts) => conversationOf(parts.map(([kind]) => kind).join(''), (at) => parts[at][1].repeat(parts[at][2])));
const budgets = fc.integer({ min: 500, max: 3000 });

test.each([
  ['the last four turns stay', 'ua'.repeat(10), 4000, 12],
  ['fewer stay when they fill half the budget', 'ua'.repeat(10), 500, 16],
  ['the last turn stays whole while it fits the budget', 'uauaua' + 'ucrcra', 500, 6],
  ['a turn beyond the budget is cut between its calls', `u${'cr'.repeat(10)}`, 500, 19],
  ['a call that waits holds the fold', `uauauauc${'ua'.repeat(6)}`, 4000, 6],
  ['a call is given up after a whole budget', `uc${'ua'.repeat(9)}`, 500, 16],
  ['too little is not folded', 'ua'.repeat(5), 4000, 0],
])('%s', (_, kinds, budget, folded) => {
  expect(pointIn(conversationOf(kinds), budget)).toBe(folded);
});

test('a fold never parts a call from its result, and never takes the last message', () => {
  fc.assert(
    fc.property(conversations, budgets, (all, budget) => {
      const point = pointIn(all, budget);
      expect(point).toBeLessThan(all.length);
      expect(all.filter(({ position, answers }) => answers && answers <= point && position > point)).toEqual([]);
    }),
    RUNS,
  );
});

test('a context keeps to its budget, holds no result without its call, and counts what it lacks', () => {
  fc.assert(
    fc.property(conversations, budgets, fc.nat(40), fc.nat(), (all, budget, points, cut) => {
      const summary = Array.from({ length: points }, (_, n) => ({
        text: `Point ${n} 是这样。`,
        roles: ['user' as const],
        positions: [1],
      }));
      const state = { length: all.length, folded: cut % all.length, summary };
      const start = contextStart(all.slice(state.folded), state, budget);
      const context = packConversation(all.slice(start - 1), state, budget);
      expect(estimateTokens(JSON.stringify(context))).toBeLessThanOrEqual(budget);
      expect(context.summary.split('\n').filter(Boolean).length + context.left_out.points).toBe(points);
      let open = 0;
      for (const { role, tool_calls } of context.messages) {
        open += tool_calls ? 1 : role === 'tool' ? -1 : 0;
        expect(open).toBeGreaterThanOrEqual(0);
      }
    }),
    RUNS,
  );
});

test('a last message that is too long is cut and marked', () => {
  const all = conversationOf('uau', (at) => (at === 2 ? 'long '.repeat(2000) : 'Short.'));
  const state = { length: 3, folded: 0, summary: [] };
  const { messages, left_out } = packConversation(all.slice(contextStart(all, state, 500) - 1), state, 500);
  expect([messages, left_out.messages]).toEqual([
    [{ role: 'user', content: expect.stringMatching(/^(long ){100}/), partial: true }],
    2,
  ]);
});

test('a message of any length fits in a call', () => {
  const huge = { role: 'assistant' as const, content: '茶'.repeat(50_000), tool_calls: CALL };
  expect(passageOf([1, 2].map((position) => ({ ...huge, position }))).map(({ positions }) => positions)).toEqual([[1]]);
});

test('a point that is made again moves to the end', () => {
  const [lyon, paris] = ['Lyon', 'Paris'].map((city) => ({ text: `I live in ${city}.`, roles: [], positions: [] }));
  expect(extended([lyon, paris], [lyon])).toEqual([paris, lyon]);
});
