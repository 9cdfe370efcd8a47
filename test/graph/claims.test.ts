import { describe, expect, test } from 'vitest';
import { relationsPrompt } from '../../features/graph/extraction/prompt.ts';
import { readChunk } from '../../features/graph/extraction/reading.ts';
import { readAnswer } from '../../models/answer.ts';

const claimed = (text) =>
  readChunk(text)
    .claims.filter(({ relation }) => relation !== 'related_to')
    .map(({ source, relation, target }) => `${source?.label ?? 'note'} ${relation} ${target.label}`)
    .sort();

describe('what a sentence suggests', () => {
  test.each([
    'Priya works at Northwind and lives in Leeds.',
    'My colleague Priya works as a data engineer for Northwind. She lives with her family in Leeds.',
    'Priya is my colleague. She works at Northwind. She lives in Leeds.',
    'Priya, who joined Northwind last spring, is based in Leeds.',
    'Had lunch with Priya today. She’s a senior designer at Northwind and has just moved to Leeds.',
    'Priya was hired by Northwind and has a flat in Leeds.',
    'Priya got a new job at Northwind, and now calls Leeds home.',
    "Priya's employer is Northwind. Her home is in Leeds.",
    'Priya lives in Leeds but works remotely for Northwind.',
    'Priya leads the platform team at Northwind; she commutes from Leeds.',
    'Caught up with [[Priya]], who is now working at **Northwind** and living in Leeds.',
    'Priya (my colleague) started at Northwind in May and relocated to Leeds.',
    'Priya is a nurse at Northwind living in Leeds.',
    '## Priya\n\n- Works at Northwind\n- Lives in Leeds',
    '# Priya\r\n\r\nEmployer: Northwind\r\n\r\nShe resides in Leeds.',
    'Priya, a designer at Northwind, lives just outside Leeds.',
    'Colleague: Priya. Works at Northwind. Lives in Leeds.',
    'Priya is a Northwind employee who lives in Leeds.',
    'Priya: works at Northwind, lives in Leeds',
  ])('%j says where Priya works and lives', (text) => {
    expect(claimed(text)).toEqual(['Priya lives_in Leeds', 'Priya works_at Northwind']);
    for (const { quote } of readChunk(text).claims)
      expect([text.includes(quote), quote]).toEqual([true, expect.stringContaining('Priya')]);
  });

  test.each([
    ['王小明在腾讯工作，住在深圳。', '王小明 lives_in 深圳', '王小明 works_at 腾讯'],
    ['我的同事李娜就职于华为。她目前定居杭州。', '李娜 lives_in 杭州', '李娜 works_at 华为'],
    ['小王家在北京。', '小王 lives_in 北京'],
    ['张伟认识李娜。', '张伟 knows 李娜'],
    ['我们决定采用Redis。', 'note decided Redis'],
    ['Omar knows Priya and Ingrid.', 'Omar knows Ingrid', 'Omar knows Priya'],
    ['Omar and Priya are old friends.', 'Omar knows Priya'],
    ['Omar has known Priya since 2019.', 'Omar knows Priya'],
    ['Mark is a good friend of Priya.', 'Mark knows Priya'],
    ['Omar prefers green tea to coffee.', 'Omar prefers green tea'],
    ["Omar's favourite editor is Neovim.", 'Omar prefers Neovim'],
    ['I much prefer Postgres over MySQL.', 'note prefers Postgres'],
    ['After a long debate we went with Kafka.', 'note decided Kafka'],
    ['The team has decided to migrate to Postgres.', 'note decided Postgres'],
    ['Ingrid settled on Terraform for the cluster.', 'Ingrid decided Terraform'],
    ['We decided against MongoDB and chose Postgres instead.', 'note decided Postgres'],
    ['User prefers dark mode.', 'note prefers dark mode'],
    ['Python was designed in 1991 by Guido.', 'Python created_by Guido'],
    ['Guido created Python.', 'Python created_by Guido'],
    ['Django is big. It uses Python.', 'Django uses Python'],
    ['Omar lives in Lyon, France.', 'Lyon located_in France', 'Omar lives_in Lyon'],
  ])('%j gives %j', (text, ...relations) => expect(claimed(text)).toEqual(relations));

  test.each([
    'Priya does not work at Northwind.',
    'Priya worked at Northwind until May, and lived in Leeds.',
    'Priya no longer lives in Leeds.',
    'Does Priya live in Leeds?',
    'Priya might move to Leeds if Northwind agrees.',
    "Priya's brother lives in Leeds.",
    'Priya said that her sister works at Northwind.',
    'Priya had dinner at Northwind.',
    "Django uses Priya's laptop.",
    'Django <!-- uses --> Ruby.',
  ])('%j suggests nothing', (text) => expect(claimed(text)).toEqual([]));
});

describe("the model's answer", () => {
  const { claims } = readChunk('Priya works at Northwind and lives in Leeds.');
  const read = (pairs) => readAnswer(relationsPrompt, JSON.stringify({ pairs }), claims);

  test('keeps a claim only where it finds the same relation, and adds none', () => {
    const answer = read({
      'Priya and Northwind': 'works at',
      'Priya and Leeds': 'visited',
      'Priya and Oslo': 'lives in',
    });
    expect(answer.relations).toMatchObject([{ source: 'priya', relation: 'works_at', target: 'northwind' }]);
    expect(answer.entities.map(({ kind }) => kind)).toEqual(['person', 'organization']);
  });

  test('is none when it judges no pair that was asked about', () => {
    expect(() => read({ 'Ada and Paris': 'lives in' })).toThrow('judged none');
  });
});
