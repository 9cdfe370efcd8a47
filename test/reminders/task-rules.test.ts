import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DATE_MARKS, findTasks } from '../../features/reminders/vault-tasks/find-tasks.ts';
import { matchTasks } from '../../features/reminders/vault-tasks/matching.ts';
import { readDayOrMoment } from '../../features/reminders/when/moment.ts';

const RUNS = { seed: 7, numRuns: 200 };
const read = (body: string) => findTasks(body).map(({ text, due, ticked }) => `${ticked ? 'x ' : ''}${text} @ ${due}`);

test.each([
  ['- [ ] Pay rent 📅 2026-03-04', 'Pay rent @ 2026-03-04'],
  ['\ufeff* [/] Pay 🗓️2026-03-04 #home ^a1', 'Pay #home @ 2026-03-04'],
  ['1. [ ] Pay ⏫ 🔁 every month ➕ 2026-01-01 ⏳ 2026-03-01 📅 2026-03-04 🆔 ab1', 'Pay @ 2026-03-04'],
  ['> [!todo]\n> - [ ] Ask [[People/Ana|Ana]] **now** ⏳ 2026-03-04', 'Ask Ana now @ 2026-03-04'],
  ['- [X] Pay 📅 2026-03-04 ✅ 2026-03-05', 'x Pay @ 2026-03-04'],
  ['- [-] Pay 📅 [[2026-03-04]] 3:30pm', 'x Pay @ 2026-03-04T15:30'],
  ['- [ ] Pay 📅 2026-03-04 25:00', 'Pay @ 2026-03-04'],
  ['- [ ] 交房租📅\u00a02026-03-04', '交房租 @ 2026-03-04'],
  ['- [ ] Pay [priority:: high] [due:: 2026-03-04] in cash', 'Pay in cash @ 2026-03-04'],
  ['- [ ] Pay (Due:: 2026-03-04T15:00:00+02:00)', 'Pay @ 2026-03-04T15:00+02:00'],
  ['- [ ] Pay [due:: [[2026-03-04]]]', 'Pay @ 2026-03-04'],
  ['- [ ] Pay\n  due:: 2026-03-04', 'Pay @ 2026-03-04'],
  ['- [ ] https://example.org 📅 2026-03-04', 'https://example.org @ 2026-03-04'],
  [
    '- TODO [#A] Pay\n  id:: 1\n  SCHEDULED: <2026-03-01 Sun>\n  DEADLINE: <2026-03-04 Wed 9:30 .+1w>',
    'Pay @ 2026-03-04T09:30',
  ],
  ['## Home\n\t- LATER Pay {{video x}}\n\t  SCHEDULED: <2026-03-04 周三>', 'Pay {{video x}} @ 2026-03-04'],
  ['- DONE Pay\nDEADLINE: <2026-03-04>', 'x Pay @ 2026-03-04'],
  [
    '- Week\n  template:: week\n\t- TODO Plan\n\t  DEADLINE: <2026-03-01>\n- NOW Pay DEADLINE: <2026-03-04>',
    'Pay @ 2026-03-04',
  ],
])('%j is a task', (body, task) => expect(read(body)).toEqual([task]));

test.each([
  '- [ ] No date',
  '- Not a box 📅 2026-03-04',
  '- [ ] 📅 2026-03-04',
  '- [ ] No such day 📅 2026-02-30',
  '- [ ] Only begins 🛫 2026-03-04',
  '- [ ] Another field [overdue:: 2026-03-04]',
  '- [ ] Write `📅 2026-03-04`',
  '- [ ] Parent\n  - Child 📅 2026-03-04',
  '- [ ] Above\n\n📅 2026-03-04',
  '- An event\n  SCHEDULED: <2026-03-04 Wed>',
  '- [ ] Review 📅 {{date:YYYY-MM-DD}}',
  '- [ ] {{title}} 📅 2026-03-04',
  '- [ ] <% tp.file.title %> 📅 2026-03-04',
  '```\n- [ ] Code 📅 2026-03-04\n```',
  '- Item\n  ~~~\n  - TODO Code\n    DEADLINE: <2026-03-04>',
  'Text\n\n    - [ ] Code 📅 2026-03-04',
  '%%\n- [ ] Comment 📅 2026-03-04\n%%',
  '<!--\n- [ ] Comment 📅 2026-03-04\n-->',
  '---\nlist:\n- [ ] Property 📅 2026-03-04\n---',
])('%j holds none', (body) => expect(read(body)).toEqual([]));

const FORMS = [
  (text, day) => `- [ ] ${text} 📅 ${day}`,
  (text, day) => `- [ ] ${text} ⏳ ${day}`,
  (text, day) => `- [ ] [due:: ${day}] ${text}`,
  (text, day) => `- TODO ${text}\n  SCHEDULED: <${day} Mon>`,
];
const AROUND = ['', 'Prose.\n', '# Head\n', '```\n- [ ] Code 📅 2026-01-01\n```\n', '- [ ] Undated\n'];
const text = fc
  .array(fc.constantFrom('Pay', 'café', '茶', '#home', '50%', '😀'), { minLength: 1 })
  .map((words) => words.join(' '));
const day = fc.integer({ min: 0, max: 30_000 }).map((days) => new Date(days * 864e5).toISOString().slice(0, 10));
const entries = fc.array(fc.record({ text, day, form: fc.constantFrom(...FORMS), before: fc.constantFrom(...AROUND) }));

test('every task that is written is found at its line, however the file is saved', () => {
  const saved = fc.constantFrom(
    (body) => body,
    (body) => `\ufeff${body.replaceAll('\n', '\r\n')}`,
    (body) => body.normalize('NFD'),
  );
  fc.assert(
    fc.property(entries, saved, (all, save) => {
      let body = '---\ntags: [a]\n---\n';
      const expected = all.map(({ text, day, form, before }) => {
        const line = (body + before).split('\n').length;
        body += `${before}${form(text, day)}\n`;
        return { text, due: day, line, ticked: false };
      });
      expect(findTasks(save(body))).toMatchObject(expected);
      expect(new RegExp(DATE_MARKS, 'iu').test(body) || all.length === 0).toBe(true);
    }),
    RUNS,
  );
});

const placed = (body: string, noteId = 1) => findTasks(body).map((task) => ({ ...task, noteId }));
const known = (body: string) => placed(body).map((task, at) => ({ ...task, id: at + 1, done: task.ticked }));

test('tasks in another order and another note are the same todos, each once', () => {
  fc.assert(
    fc.property(entries, (all) => {
      const lines = all.map(({ text, day, form }) => form(text, day));
      const matches = [...matchTasks(placed(lines.toReversed().join('\n'), 2), known(lines.join('\n')))];
      expect(new Set(matches.map(([, { id }]) => id)).size).toBe(all.length);
      expect(matches.filter(([task, todo]) => task.hash !== todo.hash || task.due !== todo.due)).toEqual([]);
    }),
    RUNS,
  );
});

test.each([
  ['a repeat is new', '[ ] Water 1', '[ ] Water 8|[x] Water 1', [undefined, 1]],
  ['an old tick takes no open todo', '[ ] Water 8', '[x] Water 1', [undefined]],
  ['a new date is the same', '[ ] Water 1', '[ ] Water 8', [1]],
  ['a rewording is the same', '[ ] Pay rent 1|[ ] Call Bo 1', '[ ] Call Bo back 1|[ ] Pay the rent 1', [2, 1]],
  ['another task on that day is new', '[ ] Pay rent 1', '[ ] Call Bo 1', [undefined]],
  ['of two alike, the open one stays', '[x] Water 1|[ ] Water 1', '[ ] Water 1', [2]],
])('%s', (_, before, after, ids) => {
  const body = (lines) => `- ${lines.replace(/\d/g, '📅 2026-03-0$&').replaceAll('|', '\n- ')}`;
  const tasks = placed(body(after));
  const matches = matchTasks(tasks, known(body(before)));
  expect(tasks.map((task) => matches.get(task)?.id)).toEqual(ids);
});

test("a day alone is the user's own day, and a part of one is no day", () => {
  const day = (words) => readDayOrMoment(words, new Date('2026-03-02T20:00Z'), 'Asia/Shanghai');
  expect(['tuesday', 'tomorrow', '2026-03-04', 'March 4', '明天', '下周五'].map(day)).toEqual(
    ['03', '04', '04', '04', '04', '13'].map((date) => `2026-03-${date}`),
  );
  expect(() => day('tomorrow morning')).toThrow('no time of day');
});
