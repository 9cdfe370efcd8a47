import { expect, test } from 'vitest';
import { readChunk } from '../../features/graph/extraction/reading.ts';
import { factsOf } from '../../features/graph/facts.ts';

const found = (text) => readChunk(text).entities.map(({ label, foundBy }) => `${label}: ${foundBy}`);

test.each([
  ['After lunch Dr. Ingrid Solberg flew to Bergen on Monday.', 'Ingrid Solberg: name', 'Bergen: name'],
  ['See [[notes/Raft|Raft]], [[Paxos|this one]] and ![[plot.png]].', 'Raft: link'],
  ['A **vector clock** orders events. It is **very** small.', 'vector clock: emphasis'],
  ['We need a merge base. Find the merge base, then diff the merge base.', 'merge base: phrase'],
  ['李明昨天从杭州来，在浙江大学讲了《论语》。', '李明: name', '杭州: name', '浙江大学: name', '论语: emphasis'],
  ['我们用 pnpm 安装依赖。', 'pnpm: name'],
])('%j names %j without a model', (text, ...names) => expect(found(text)).toEqual(names));

test.each([
  'Undo is hard. Preheat the air fryer. This is NOT easy.',
  '## Getting Started\n\nRun `Makefile` as https://example.com/Setup says. %% Oslo %%',
  "Let's see. Maybe on Tuesday, or in March.",
  '先把虾洗干净，再放入空气炸锅。',
])('%j names nothing', (text) => expect(found(text)).toEqual([]));

test('only a name that says what it is has a kind', () => {
  const { entities } = readChunk('We saw Ingrid at the University of Bergen, by Lake Mjøsa.');
  expect(entities.map(({ kind }) => kind)).toEqual(['entity', 'organization', 'place']);
});

test('a text in another language is left to the model, but for what its writer marked', () => {
  const reading = readChunk('Gestern haben wir mit dem Hund einen langen Spaziergang durch [[Hamburg]] gemacht.');
  expect(reading).toMatchObject({ entities: [{ label: 'Hamburg' }], needsNames: true, questions: 1 });
});

test("a note's title and aliases are entities where its text mentions them", () => {
  const chunks = [{ hash: 'a', text: 'A sourdough needs a levain.', names: [], extractions: [], asked: false }];
  const facts = factsOf({ id: 1, title: 'Sourdough', aliases: ['levain', 'starter'], tags: [], chunks, published: [] });
  expect(facts).toMatchObject([
    { target_label: 'sourdough', found_by: 'title', origin: 'text', quote: 'A sourdough needs a levain.' },
    { target_label: 'levain', found_by: 'alias' },
  ]);
});
