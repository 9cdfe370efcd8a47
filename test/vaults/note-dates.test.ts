import { expect, it } from 'vitest';
import { noteDates } from '../../features/vaults/files/note-dates.ts';

const file = { createdAt: new Date('2025-06-01Z'), modifiedAt: new Date('2025-05-01Z') };
const dates = (key: string, created: string | null = null, updated: string | null = null) =>
  noteDates({ key, frontMatter: { created, updated }, zone: 'Asia/Shanghai', file });
const MIDNIGHT = new Date('2024-03-14T00:00+08:00');
const AFTERNOON = new Date('2024-03-14T15:04+08:00');

it.each([
  ...[
    '2024-03-14',
    '2024/3/14',
    '2024年3月14日 星期四',
    '20240314',
    '14.03.2024',
    '3/14/2024',
    '14 Mar 2024',
    '[[2024-03-14]]',
  ].map((text) => [text, MIDNIGHT] as const),
  ...[
    '2024-03-14 15:04',
    '2024-03-14T07:04:00.000Z',
    '2024-03-14 03:34:00 -0330',
    'Thursday, March 14th 2024, 3:04:00 pm',
    'Thu, 14 Mar 2024 07:04:00 GMT',
    '2024年3月14日 下午3:04',
    '202403141504',
    String(AFTERNOON.getTime()),
  ].map((text) => [text, AFTERNOON] as const),
])("reads %s, in the user's zone unless it has its own", (text, date) => {
  expect(dates('2001-01-01.md', text)).toEqual({ createdAt: date, updatedAt: date, warnings: [] });
});

it.each([
  ['01/02/2024', /day or the month/],
  ['2024-02-30', /not in the calendar/],
  ['{{date}}', /not a full date/],
])('warns of %s and goes on to the name', (text, warning) => {
  expect(dates('2024-03-14.md', text)).toMatchObject({
    createdAt: MIDNIGHT,
    warnings: [expect.stringMatching(warning)],
  });
});

it.each([
  'a/2024-03-14 Tea.md',
  '2024_03_14.md',
  'log 20240314.md',
  '2024年3月14日.md',
  'March 14th, 2024.md',
  'Stand-up, Thursday, Mar 14 2024.md',
  '14 March 2024.md',
  '2023/2024-Mar-14.md',
  'log/2024/03/14.md',
  '2024/3/14/index.md',
  '2024/03/14/tea.md',
  '2024/03-March/14 Tea.md',
  '2024/March/14.md',
  '2024/2024-03/14.md',
  '2024-03/14.md',
  '2024/03-14.md',
  '2024年/3月/14日.md',
  '2024-03-14 Trip/Tea.md',
  'Trip 2024-03-14/index.md',
])('finds the date in the name %s', (key) => expect(dates(key).createdAt).toEqual(MIDNIGHT));

it.each([
  'Tea.md',
  'order 20249999.md',
  'v1.2.3.md',
  'Backup 2024-03-14/Tea.md',
  '2024-03-14/old/Tea.md',
  '2024/03/Tea.md',
  '2024/03/7 teas.md',
  '2024/03/140.md',
  '2024/13/14.md',
  'Marketing 14 2024.md',
])("takes the file's times for %s", (key) => {
  expect(dates(key)).toEqual({ createdAt: file.modifiedAt, updatedAt: file.modifiedAt, warnings: [] });
});

it('never has a note updated before it was created', () => {
  expect(dates('a.md', '2024-03-14 15:04', '2024-03-14').updatedAt).toEqual(AFTERNOON);
  expect(dates('a.md', null, '2024-03-14').createdAt).toEqual(MIDNIGHT);
});

it('makes up no date where there is none', () => {
  const found = noteDates({ key: 'a', frontMatter: { created: null, updated: null }, zone: 'UTC' });
  expect(found).toEqual({ createdAt: null, updatedAt: null, warnings: [] });
});
