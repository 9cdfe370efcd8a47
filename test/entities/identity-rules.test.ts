import fc from 'fast-check';
import { expect, test } from 'vitest';
import { likenessesAmong } from '../../features/entities/proposals.ts';
import { type Claim, type Correction, resolve } from '../../features/graph/identity/resolution.ts';
import { abbreviationsIn, singularOf } from '../../features/graph/identity/spellings.ts';
import { scoreDocument } from '../../scripts/eval/entity-scores.ts';

test.each([
  ['CRDTs', 'CRDT'],
  ['Vector Clocks', 'Vector Clock'],
  ['microservices', 'microservice'],
  ['Policies', 'Policy'],
  ['NeRFs', 'NeRF'],
  ['WebSockets', 'WebSocket'],
  ['Williams', undefined],
  ['Windows', undefined],
  ['Americas', undefined],
  ['AWS', undefined],
  ['Redis', undefined],
])('the singular of %s is %s', (plural, singular) => expect(singularOf(plural)).toBe(singular));

test.each([
  ['We keep a write-ahead log (WAL).', [], 'WAL = write-ahead log'],
  ['The **Bank of England** (BoE) met.', [], 'BoE = Bank of England'],
  ['WHO (World Health Organization) met.', [], 'WHO = World Health Organization'],
  ['Hypertext Transfer Protocol (HTTP)', ['Hypertext Transfer Protocol'], 'HTTP = Hypertext Transfer Protocol'],
  ['他在北京大学（简称北大）读书。', ['北京大学'], '北大 = 北京大学'],
  ['Ana Silva (CEO) and Lyon (FR)', ['Ana Silva', 'Lyon'], ''],
  ['李伟（经理）来了。', ['李伟'], ''],
])('%s spells out an abbreviation only if its letters fit', (text, names, found) => {
  expect(
    abbreviationsIn(text, names)
      .map(({ short, long }) => `${short} = ${long}`)
      .join(),
  ).toBe(found);
});

const claim = (note, name, rest: Partial<Claim> = {}): Claim => ({
  note,
  name,
  role: null,
  singular: null,
  expansion: null,
  ...rest,
});
const joins = (claims: Claim[]) =>
  resolve(claims, []).standings.flatMap(({ id, into_id }) => (into_id ? `${id}>${into_id}` : []));

test('an alias joins its title, unless another note bears or claims it', () => {
  const own = [claim(1, 10, { role: 'title' }), claim(1, 11, { role: 'alias' })];
  expect(joins(own)).toEqual(['11>10']);
  expect(joins([...own, claim(2, 11, { role: 'title' })])).toEqual([]);
  expect(joins([...own, claim(2, 12, { role: 'title' }), claim(2, 11, { role: 'alias' })])).toEqual([]);
  expect(joins([claim(1, 10, { role: 'title' }), claim(2, 11, { role: 'title', singular: 10 })])).toEqual([]);
});

test('an abbreviation with two meanings joins neither, but means its own in each note that spells it out', () => {
  const claims = [claim(1, 10, { expansion: 11 }), claim(2, 10, { expansion: 12 })];
  expect(joins(claims)).toEqual([]);
  expect(resolve(claims, []).exceptions).toEqual([
    { note: 1, name: 10, entity: 11 },
    { note: 2, name: 10, entity: 12 },
  ]);
});

test('any merges and splits give each mention the entity that doing them one by one would', () => {
  const [name, note] = [fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 3 })];
  const steps = fc.array(fc.record({ splits: fc.boolean(), from: name, into: name, at: note, to: note }), {
    maxLength: 8,
  });
  const property = fc.property(steps, (given) => {
    const claims = [1, 2, 3].flatMap((each) => [1, 2, 3, 4].map((id) => claim(each, id)));
    const meant = new Map(claims.map((each) => [`${each.note} ${each.name}`, each.name]));
    const corrections = given.map(({ splits, from, into, at, to }, turn): Correction => {
      const [entity, other] = [meant.get(`${at} ${from}`), splits ? 100 + turn : meant.get(`${to} ${into}`)];
      for (const [key, id] of meant) if (id === entity && (!splits || key.startsWith(`${at} `))) meant.set(key, other);
      return { action: splits ? 'split' : 'merge', entity, other, notes: [at], name: null, kind: null, hidden: null };
    });
    const { standings, exceptions } = resolve(claims, corrections);
    for (const each of claims) {
      const apart = exceptions.find((other) => other.note === each.note && other.name === each.name)?.entity;
      const found = apart ?? standings.find(({ id }) => id === each.name)?.into_id ?? each.name;
      expect(found).toBe(meant.get(`${each.note} ${each.name}`));
    }
  });
  fc.assert(property, { seed: 1 });
});

test('names that may be one are proposed, and a short one that fits two is not', () => {
  const names =
    `Postgres, PostgreSQL, Java, JavaScript, India, Indian, Priya, Priya Nair, Chen, Amy Chen, Bo Chen, Oslo,
    Oslo Airport, MIT, Massachusetts Institute of Technology, Zurich, Zürich, 阿里巴巴, 阿里巴巴集团`.split(/,\s+/);
  const entities: any = names.map((name, id) => ({ id, name, aliases: [], mentions: 1 }));
  expect(likenessesAmong(entities).map(({ entity, into }) => `${entity.name} > ${into.name}`)).toEqual([
    'Zürich > Zurich',
    'Postgres > PostgreSQL',
    '阿里巴巴 > 阿里巴巴集团',
    'MIT > Massachusetts Institute of Technology',
    'Priya > Priya Nair',
  ]);
});

test('the measure counts an entity that joins two labelled ones as wrong', () => {
  const labelled = [['Gates'], ['Gate'], ['Red Cross', 'RC'], ['Oslo']].map((names) => ({ names, type: 'MISC' }));
  const { entities } = scoreDocument({ text: 'Gates saw the Gate of the Red Cross (RC) in Oslo.', entities: labelled });
  expect(entities).toEqual([
    { spellings: 2, wrong: true },
    { spellings: 2, wrong: false },
    { spellings: 1, wrong: false },
  ]);
});
