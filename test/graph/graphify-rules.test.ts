import fc from 'fast-check';
import { expect, test } from 'vitest';
import { factsOf } from '../../features/graph/facts.ts';
import { fragmentsOf, groundFragment, judgeRun } from '../../features/graph/graphify/fragments.ts';
import { graphifyLimitMs } from '../../workflows/rules/time-limits.ts';

const node = (label, source_file = 'a.md') => ({ id: label.toLowerCase(), label, source_file });
const edge = (source, target, relation = 'cites') => ({ source, target, relation });
const readings = (count, given = {}) =>
  Array.from({ length: count }, () => ({ firstTry: true, covered: true, names: 2, replaces: 0, ...given }));

test('a run has 20 s for each document, from half an hour up to four', () => {
  expect([1, 90, 100, 720, 5000].map((count) => graphifyLimitMs(count) / 1000)).toEqual([
    1800, 1800, 2000, 14400, 14400,
  ]);
});

test.each(['edges', 'links'])('graph.json is split by document, with its %s', (field) => {
  const nodes = [node('Tea'), node('Assam'), node('Loom', 'b.md'), { id: 'stub', source_file: null }];
  const fragments = fragmentsOf({ nodes, [field]: [edge('tea', 'assam'), edge('tea', 'loom'), edge('x', 'y')] });
  expect(fragments.get('a.md').edges).toEqual([edge('tea', 'assam')]);
  expect(fragments.get('b.md')).toEqual({ nodes: [{ id: 'loom', label: 'Loom' }], edges: [] });
  expect(() => fragmentsOf({ error: 'no graph' })).toThrow();
});

test('only labels that the text contains are kept, and only edges between them', () => {
  const names = ['Assam', 'Oolong', 'Matcha', 'Sencha', 'Keemun'];
  const fragment = {
    nodes: names.map((name) => node(name)),
    edges: names.slice(1).map((name) => edge('assam', name.toLowerCase(), 'made up')),
  };
  const property = fc.property(fc.subarray(names, { minLength: 1 }), (present) => {
    const { entities, relations } = groundFragment(fragment, `We drank ${present.join(' and ')} today.`);
    expect(entities.map(({ label }) => label)).toEqual(present);
    const targets = present[0] === 'Assam' ? present.slice(1) : [];
    expect(relations).toEqual(
      targets.map((name) => ({ ...edge('assam', name.toLowerCase(), 'related_to'), quote: '' })),
    );
  });
  fc.assert(property, { seed: 6 });
  expect(() => groundFragment(fragment, 'Only coffee.')).toThrow('Nothing that the model named');
});

test('while an edit waits for its answer, a relation without a quote lasts only as long as both names', () => {
  const text = 'Assam is strong.\n\nOolong is mild.';
  const found = groundFragment({ nodes: [node('Assam'), node('Oolong')], edges: [edge('assam', 'oolong')] }, text);
  const published = factsOf({
    id: 1,
    title: '',
    aliases: [],
    tags: [],
    published: [],
    chunks: [{ hash: 'a', text, names: [], asked: true, extractions: [found] }],
  });
  const after = (edited) =>
    factsOf({
      id: 1,
      title: '',
      aliases: [],
      tags: [],
      published,
      chunks: [{ hash: 'b', text: edited, names: [], asked: true, extractions: [] }],
    }).map(({ relation }) => relation);
  expect(after(`${text} More.`)).toContain('cites');
  expect(after('Assam is strong.')).not.toContain('cites');
});

test.each([
  ['half is covered', [...readings(3), ...readings(3, { covered: false })], undefined],
  ['less is covered', [...readings(2), ...readings(3, { covered: false })], 'graphify_incomplete'],
  ['two documents fail', readings(2, { covered: false }), undefined],
  ['known bad documents fail again', [...readings(1), ...readings(5, { covered: false, firstTry: false })], undefined],
  ['half of the names are lost', readings(5, { replaces: 4 }), 'graphify_shrank'],
  ['new notes would hide the loss', [...readings(5, { replaces: 4 }), ...readings(50)], 'graphify_shrank'],
  ['a third is lost', readings(20, { replaces: 3 }), undefined],
  ['one note loses a few', readings(1, { replaces: 9 }), undefined],
])('a run in which %s', (_, given, code) => {
  expect(judgeRun(given)?.code).toBe(code);
});
