import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { allSteps } from '../../activities/job.ts';
import { reconcilePrompt } from '../../features/facts/prompt.ts';
import { titlePrompt } from '../../features/tags-titles/title-prompt.ts';
import { asker } from '../../scripts/eval/answers.ts';
import { PARTS } from '../../scripts/eval/evaluation.ts';
import { contains, scoreGraph } from '../../scripts/eval/graph-scores.ts';
import { isIn } from '../../scripts/eval/prompt-scores.ts';
import { drawn } from '../../scripts/eval/sampling.ts';
import { shareOf, shareOfEach, shareText } from '../../scripts/eval/shares.ts';
import { CATALOGUE } from '../../workers/features.ts';
import { startScriptedOllama } from '../support/scripted-ollama.ts';

test('every prompt of every job is measured', () => {
  const asked = CATALOGUE.flatMap(allSteps).flatMap((step) => step.prompts ?? []);
  expect(asked.length).toBeGreaterThan(8);
  // `--only facts` measures this one in a whole service.
  expect([...PARTS, reconcilePrompt.name]).toEqual(expect.arrayContaining([...new Set(asked.map(({ name }) => name))]));
});

test('no seed draws a row for both tuning and reporting', () => {
  const rows = [...Array(50).keys()];
  const [tune, report] = [drawn(rows, { half: 'tune', seed: 1 }), drawn(rows, { half: 'report', seed: 2 })];
  expect([...tune, ...report].sort((a, b) => a - b)).toEqual(rows);
  expect(drawn(rows, { half: 'tune', seed: 2 })).not.toEqual(tune);
});

test("an interval is Wilson's, and wider where a passage's names stand or fall together", () => {
  const tens = (rights: number[]) => rights.map((right) => Array.from({ length: 10 }, (_, place) => place < right));
  expect(shareText(shareOfEach(tens([8]).flat()))).toBe('80% (8/10, 49-94)');
  expect(shareText(shareOfEach(tens([0]).flat()))).toBe('0% (0/10, 0-28)');
  expect(shareText(shareOf(tens([10, 10, 10, 10, 10, 10, 10, 10, 0, 0])))).toBe('80% (80/100, 49-94)');
  expect(shareText(shareOf([[]]))).toBe('-');
});

describe('the scores', () => {
  test('count each kind of mistake in a graph', () => {
    const passage = {
      text: 'Ada Lovelace, a writer, was born in London, England.',
      entities: [
        { names: ['Ada Lovelace'], type: 'PER' },
        { names: ['London'], type: 'LOC' },
        { names: ['England'], type: 'LOC' },
      ],
      relations: [{ head: 1, tail: 2, property: 'P131' }],
    };
    const entities = ['Ada', 'london', 'London', 'England', 'writer', 'Paris'].map((name) => ({ name, kind: 'place' }));
    const relations = ['London located_in England', 'England located_in London', 'writer related_to London']
      .map((claim) => claim.split(' '))
      .map(([source, relation, target]) => ({ source, relation, target }));
    expect(scoreGraph([passage], [{ entities, relations }])).toMatchObject({
      precision: { hits: 2, of: 5 },
      precision_by_overlap: { hits: 3, of: 5 },
      recall: { hits: 2, of: 3 },
      not_in_text: { hits: 1, of: 5 },
      related_pairs: { hits: 2, of: 3 },
      related_by_chance: { hits: 1, of: 3 },
      right_relation: { hits: 1, of: 2 },
    });
  });

  test.each([
    ['A party', 'art', false],
    ['In C++ (mostly)', 'c++', true],
    ['我们用Redis做缓存', 'redis', true],
    ['故宫位于北京', '南京', false],
    ['Anything', ' ', false],
  ])('ask whether %j contains %j', (text, name, expected) => {
    expect(contains(text, name)).toBe(expected);
  });

  test("take a Chinese note's own Latin name for its language, and no translation", () => {
    const verdicts = ['缓存', 'redis', 'cache'].map((tag) => isIn('zh', tag, '我们用Redis做缓存'));
    expect([...verdicts, isIn('en', '缓存')]).toEqual([true, true, false, false]);
  });
});

test('an answer is asked for once, and again when its question changes', async () => {
  const ollama = await startScriptedOllama();
  const folder = mkdtempSync(join(tmpdir(), 'nightloom-eval-'));
  onTestFinished(async () => {
    await ollama.close();
    rmSync(folder, { recursive: true });
  });
  const ask = (notes: string[], prompt = titlePrompt) =>
    asker({ model: 'qwen3.5:0.8b', url: async () => ollama.url, folder, parallel: 1 })(prompt, notes);

  await ask(['Brewing oolong.']);
  expect(await ask(['Brewing oolong.', 'Mending bicycles.'])).toMatchObject([
    { result: 'Brewing oolong' },
    { result: 'Mending bicycles' },
  ]);
  expect(ollama.calls).toHaveLength(2);
  await ask(['Brewing oolong.'], { ...titlePrompt, system: 'Name it.' });
  expect(ollama.calls).toHaveLength(3);
});
