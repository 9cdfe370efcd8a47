import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { findCommunities, nameCommunities } from '../../features/graph/communities.ts';

const members = (prefix, size) => Array.from({ length: size }, (_, i) => `${prefix}${i}`);
const clique = (nodes) => nodes.flatMap((a, i) => nodes.slice(i + 1).map((b) => [a, b]));
const placed = (nodes, id) => nodes.map((node) => [node, id]);
const find = (question) =>
  Object.fromEntries(findCommunities({ previous: [], nextId: 0, regroup: false, ...question }).membership);

const tea = members('tea', 6);
const loom = members('loom', 4);
const twoTopics = { nodes: [...tea, ...loom], edges: [...clique(tea), ...clique(loom), ['tea0', 'loom0']] };

describe('finding communities', () => {
  test('two topics joined by one link are two communities, and each isolated node is its own', () => {
    expect(find({ ...twoTopics, nodes: [...twoTopics.nodes, 'x', 'y'] })).toEqual(
      Object.fromEntries([...placed(tea, 0), ...placed(loom, 1), ['x', 2], ['y', 3]]),
    );
  });

  test('when a community splits, the larger part keeps its id and the other gets a new one', () => {
    expect(find({ ...twoTopics, previous: placed(twoTopics.nodes, 4), nextId: 9, regroup: true })).toEqual(
      Object.fromEntries([...placed(tea, 4), ...placed(loom, 9)]),
    );
  });

  test('communities that merge take the id of the larger', () => {
    const previous = [...placed(tea.slice(0, 2), 1), ...placed(tea.slice(2), 2)];
    expect(find({ nodes: tea, edges: clique(tea), previous, nextId: 3, regroup: true })).toEqual(
      Object.fromEntries(placed(tea, 2)),
    );
  });

  test('a new node joins most of its neighbours, a chain follows it, and a new island gets a new id', () => {
    const chain = members('chain', 20_000);
    const found = find({
      nodes: [...twoTopics.nodes, ...chain, 'x', 'y'],
      edges: [
        ...twoTopics.edges,
        ...['tea0', 'tea0', 'tea0', 'loom0', 'loom1'].map((node) => [node, 'chain0']),
        ...chain.slice(1).map((node, i) => [chain[i], node]),
        ['x', 'y'],
      ],
      previous: [...placed(tea, 0), ...placed(loom, 1)],
      nextId: 5,
    });
    expect([found.chain0, found.chain19999, found.x, found.y]).toEqual([1, 1, 5, 5]);
  });

  const node = fc.constantFrom('__proto__', 'constructor', '', '茶', ...members('', 20));
  const questions = fc.record({
    nodes: fc.array(node, { maxLength: 40, size: 'max' }),
    edges: fc.array(fc.tuple(node, node), { maxLength: 50, size: 'max' }),
    previous: fc.uniqueArray(fc.tuple(node, fc.nat(6)), { selector: ([name]) => name }),
    nextId: fc.nat(12),
    regroup: fc.boolean(),
  });
  const always = (check) => fc.assert(fc.property(questions, check), { seed: 1, numRuns: 200 });

  test('every node is placed once, under an id that a present node had or that was never given out', () => {
    always((question) => {
      const { membership, nextId } = findCommunities(question);
      expect(membership.map(([name]) => name)).toEqual([...new Set(question.nodes)].sort());
      const alive = question.previous.filter(([name]) => question.nodes.includes(name)).map(([, id]) => id);
      const firstUnused = Math.max(question.nextId, ...question.previous.map(([, id]) => id + 1));
      const fresh = new Set(membership.map(([, id]) => id).filter((id) => !alive.includes(id)));
      expect(fresh).toEqual(new Set(Array.from({ length: nextId - firstUnused }, (_, i) => firstUnused + i)));
    });
  });

  test('order, direction, repeats and loops make no difference', () => {
    always((question) => {
      const { nodes, edges, previous } = question;
      const noisy = [...edges.map(([a, b]) => [b, a]).reverse(), ...edges.slice(3), ...nodes.map((n) => [n, n])];
      expect(
        findCommunities({ ...question, nodes: nodes.toReversed(), edges: noisy, previous: previous.toReversed() }),
      ).toEqual(findCommunities(question));
    });
  });

  test('without regrouping no known node moves', () => {
    always((question) => {
      const kept = question.previous.filter(([name]) => question.nodes.includes(name));
      expect(findCommunities({ ...question, regroup: false }).membership).toEqual(expect.arrayContaining(kept));
    });
  });

  test('regrouping an unchanged graph changes no id', () => {
    always((question) => {
      const first = findCommunities({ ...question, regroup: true });
      const again = findCommunities({ ...question, previous: first.membership, nextId: first.nextId, regroup: true });
      expect(again).toEqual(first);
    });
  });
});

describe('naming communities', () => {
  const nodesOf = (labels, community) => labels.map((label) => ({ id: label, label, kind: 'note', community }));
  const star = (source, targets) => targets.map((target) => ({ source, target }));

  test('a community is named after its own hub, not after a tag that is on everything', () => {
    const [teas, looms] = [members('tea', 30), members('loom', 20)];
    const nodes = [...nodesOf(['Looms', ...looms], 0), ...nodesOf(['#inbox', 'Tea', ...teas], 1)];
    const edges = [...star('#inbox', [...teas, ...looms]), ...star('Tea', teas.slice(10)), ...star('Looms', looms)];
    expect(nameCommunities(nodes, edges)).toEqual([
      { id: 1, name: 'Tea', size: 32 },
      { id: 0, name: 'Looms', size: 21 },
    ]);
  });

  test('a name repeats no word, is never blank, and nodes without a community count for none', () => {
    const nodes = [...nodesOf(['#tea', 'Tea', '乌龙'], 0), ...nodesOf([' '], 1), ...nodesOf(['stray'], null)];
    expect(nameCommunities(nodes, [...star('#tea', ['Tea', '乌龙']), ...star('Tea', ['乌龙'])])).toEqual([
      { id: 0, name: '#tea · 乌龙', size: 3 },
      { id: 1, name: 'Community 1', size: 1 },
    ]);
  });
});
