import { expect } from 'vitest';
import { entryDate } from '../../features/feeds/entry-date.ts';
import { nextFiring, readCron } from '../../features/reminders/messages/cron.ts';
import { findTasks } from '../../features/reminders/vault-tasks/find-tasks.ts';
import { readMoment } from '../../features/reminders/when/moment.ts';
import { parseQuery } from '../../features/search/query.ts';
import { queryWords, termOf, termsOfNote } from '../../features/search/search-terms.ts';
import { tagsSplice } from '../../features/suggestions/splices.ts';
import { MAX_CHUNK_BYTES } from '../../platform/markdown/chunks.ts';
import { readFrontMatter } from '../../platform/markdown/front-matter.ts';
import { withLf } from '../../platform/markdown/front-matter-block.ts';
import { byteLength, MAX_NAME_BYTES, storable } from '../../platform/markdown/limits.ts';
import { parseNote } from '../../platform/markdown/parse-note.ts';
import { decodeText, spliced } from '../../platform/text/decode-text.ts';
import { dayInName } from '../../platform/time/named-date.ts';
import { readWrittenDate } from '../../platform/time/written-date.ts';
import { DAY, parseDuration } from '../../workflows/rules/duration.ts';
import { expectStorable, type Parser, pieces, unlessRefused } from './parser.ts';

const NOW = new Date('2027-03-13T20:00:00Z');
/** Its clocks go forward in the night after `NOW`. */
const ZONE = 'America/New_York';

export const MARKDOWN = pieces(
  `[ ] [[ ]] ( ) ![ ]( [^ ]: | # ^ \` \`\`\` ~~~ $ $$ %% <!-- --> < > <a <svg> </svg> * ** _ == - = " . .. / %20 &amp;
  http://a data:a/b, --- 。`,
  ...['\n\n', '# ', '> ', '- ', '1. ', '    ', '[a]: b', ' b=', '```ad-note\n'],
);

function expectNames(names: (string | null)[]): void {
  expect(names.filter((name) => name !== null && (name === '' || byteLength(name) > MAX_NAME_BYTES))).toEqual([]);
}

function checkNote(note, body: string) {
  const text = withLf(storable(body));
  expectStorable(note);
  expectNames([note.title, note.heading, ...note.tags, ...note.aliases, ...note.headings, ...note.blocks]);
  expect(note.links.filter(({ quote }) => !text.includes(quote))).toEqual([]);
  expect(note.chunks.filter((chunk) => chunk === '' || byteLength(chunk) > MAX_CHUNK_BYTES)).toEqual([]);
  const paragraphs = note.chunks.flatMap((chunk) => chunk.split('\n\n'));
  expect(paragraphs.filter((paragraph) => !text.includes(paragraph))).toEqual([]);
}

const DATE_WORDS = pieces(
  '0 1 12 29 31 2026 9999 999999 - / . 年 月 日 号 周 上 下 个 前 后 以来 到 去年 昨天 三 十',
  ...'last,next,this,since,until,before,after,between,and,to,ago,in,the,week,month,days,years,march,may,friday,summer,q1'
    .split(',')
    .map((word) => ` ${word} `),
);
const isDay = (day: string) => new Date(day).toJSON()?.startsWith(day);

export const TEXT_PARSERS: Record<string, Parser> = {
  markdown: {
    frames: ['§', '# §\n\nSee [[Tea§]], [more](b§.md) and #green§ ^id', '[a]: §', '```\n§', '§\n===', '[[§]]'],
    pieces: MARKDOWN,
    read: (body) => parseNote({ key: 'tea/a.md', body }),
    check: checkNote,
  },
  'Logseq pages': {
    frames: ['§', 'title:: §\ntags:: §\nalias:: §\n\n- Tea', '- §\n  id:: §\n\t- ((§)) {{embed [[§]]}}', '- tags:: §'],
    pieces: [
      ...MARKDOWN,
      ...pieces(':: , ， #[[ (( )) {{ }} :LOGBOOK: :END: #+BEGIN_SRC #+END_SRC', '\t- ', '\nid:: '),
    ],
    read: (body) => parseNote({ key: 'pages/a___b.md', body, conventions: { dialect: 'logseq' } }),
    check: checkNote,
  },
  'Notion pages': {
    frames: ['§', '# Tea§\n\nTags: §\nCreated: §\n\nText', '# Tea\n\n§: @§ → §', `[Pot](Pot%20§${'a'.repeat(32)}.md)`],
    pieces: [...MARKDOWN, ...pieces('<aside> </aside> , @ → (GMT+8) (UTC % %E8 标签', ': ', 'March 2, 2026')],
    read: (body) => parseNote({ key: `Tea ${'b'.repeat(32)}.md`, body }),
    check: checkNote,
  },
  'accepted tags': {
    frames: ['§', '---\n§\n---\nText', '---\ntags: §\n---\n§', '---\ntags:\n  - a§\ntitle: §\n---\n'],
    pieces: pieces(`--- ... : [ ] { } , " ' # &a *a | >`, '- ', ': ', 'tags: '),
    read: (body) => tagsSplice(body, ['oolong']),
    check(splice, body) {
      if (!splice) return;
      const after = spliced(body, splice);
      expect(readFrontMatter(after).tags).toContain('oolong');
      expect(after.slice(readFrontMatter(after).bodyOffset)).toBe(body.slice(readFrontMatter(body).bodyOffset));
    },
  },
  queries: {
    frames: ['§', 'tea § oolong', '"§" -§', 'tag:§ path:§', 'what did I write § ago', 'between § and §', '§的笔记'],
    pieces: [...DATE_WORDS, ...pieces('" “ ” tag: path: -tag: # ?', ' -')],
    read: (text) => parseQuery(text, { now: NOW, zone: ZONE }),
    check(query) {
      const { since, until } = query.period ?? {};
      expect([since, until].filter((day) => day !== undefined && !isDay(day))).toEqual([]);
      if (since && until) expect(since < until).toBe(true);
      expect(JSON.stringify(query)).not.toContain('\\u0000');
      expect([...query.phrases, ...query.exclusions, ...query.paths]).not.toContain('');
    },
  },
  'dates in names': {
    frames: ['§', '§.md', '2026§03§02§.md', '2026/§/02.md', '§/§/index.md'],
    pieces: pieces('0 00 02 13 29 30 31 2026 20260302 - _ . / , 年 月 日 feb March nd ２'),
    read: dayInName,
    check: (day) => expect(day === null || isDay(day)).toBe(true),
  },
  tasks: {
    frames: [
      '§',
      '- [ ] § 📅 2026-03-04',
      '- [ ] Tea §',
      '- TODO §\n  DEADLINE: <2026-03-04 §>',
      '§\n- [x] a [due:: 2026-03-04]',
    ],
    pieces: [
      ...MARKDOWN,
      ...pieces(
        '📅 ⏳ 🔁 [due:: 2026-03-04 2026-02-30 T25:00 9:30pm {{ <% template::',
        '- [ ] ',
        'TODO ',
        'SCHEDULED: <',
      ),
    ],
    read: findTasks,
    check(tasks, body) {
      const lines = withLf(body).split('\n');
      expectStorable(tasks);
      expect(
        tasks.filter(
          ({ text, due, line }) => !text || Number.isNaN(Date.parse(due)) || !/\[.\]|TODO/su.test(lines[line - 1]),
        ),
      ).toEqual([]);
    },
  },
  'front matter': {
    frames: ['---\n§\n---\n', '---\ntitle: §\ntags: [a, §]\naliases:\n  - §\n---\nText', '---\ntags: §', '§'],
    pieces: pieces(
      `--- ... : [ ] [[ ]] { } , " ' # &a *a ! !!binary | > %YAML ， index_only:`,
      '- ',
      '? ',
      ': ',
      'tags: ',
    ),
    read: readFrontMatter,
    check(read, text) {
      expectStorable(read);
      expectNames([read.title, ...read.tags, ...read.aliases]);
      expect(read.bodyOffset).toBeLessThanOrEqual(text.length);
      expect(readFrontMatter(`---\nindex_only: true\n${text}`).indexOnly).toBe(true);
    },
  },
  decoding: {
    frames: ['§', '\xff\xfe§', '\xfe\xff§', '\xef\xbb\xbf§', '\xff\xfe\0\0§', '\x84\x31\x95\x33§', '\xe9§'],
    pieces: pieces('\x80 \xbf \xc3 \xc3\xa9 \xe8\x8c\xb6 \xed\xa0\x80 \xf0\x9f \xff \xd8 \xdc \xb2\xe8 \x1a \x1b a\0'),
    read: (text) => decodeText(Buffer.from(text, 'latin1')),
    check({ text }) {
      expectStorable(text);
      expect(text).not.toMatch(/^\ufeff|\r/);
    },
  },
  'times in words': {
    frames: ['§', '§ 9am', 'tomorrow §', 'in § days', '§ at noon', '明天§', '§下午三点', '§后', '2027-03-14§'],
    pieces: pieces(
      `0 12 24 29 31 60 999999 9999 .5 : :30 - / t z +14 am pm 一 十 两 半 点 分 天 个月 年 月 号 周日 下 凌晨 晚上 差 小时`,
      ...'in,next,friday,feb,the,half past,quarter to,night,midnight,months,hours,twenty'
        .split(',')
        .map((w) => ` ${w} `),
    ),
    read: unlessRefused((text) => readMoment(text, NOW, ZONE)),
    check: (time) => expect(Math.abs((time ?? NOW).getUTCFullYear() - NOW.getUTCFullYear())).toBeLessThanOrEqual(51),
  },
  cron: {
    frames: ['§ * * * *', '30 § * * *', '0 0 § * *', '0 0 31 § *', '0 0 * * §', '0 2 § 2 §', '§'],
    pieces: pieces('* / - , ? L # W H 0 2 5 7 29 30 31 60 mon sun feb @daily'),
    read: unlessRefused(readCron),
    check(cron) {
      if (!cron) return;
      expect(readCron(cron)).toBe(cron);
      const first = nextFiring(cron, NOW, ZONE);
      expect([first > NOW, nextFiring(cron, first, ZONE) > first]).toEqual([true, true]);
    },
  },
  durations: {
    frames: ['§', '§s', '1§', '§d'],
    pieces: pieces('0 9 . - e ms s m h d'),
    read: parseDuration,
    check: (ms = 0) => expect(Number.isInteger(ms) && ms >= 0 && ms <= 3650 * DAY).toBe(true),
  },
  dates: {
    frames: [
      '§',
      '2026-03-02§',
      '2026-03-02T09:30§',
      'Mon, 02 Mar 2026 09:30:00 §',
      '§ 2026',
      '2 § 2026',
      '§000000000',
    ],
    pieces: pieces('0 00 24 31 99 0000 9999 : - + . / , t z GMT EDT pm mar déc 年 月 日 下午 ( )'),
    read: (text) => [entryDate(text), readWrittenDate(text, ZONE)].filter((date) => date instanceof Date),
    check: (dates) => expect(dates.filter((date) => !/^(?!0000)\d{4}-/.test(date.toJSON()))).toEqual([]),
  },
  'search terms': {
    frames: ['§', 'Oolong§ is 乌龙§茶'],
    pieces: pieces(`the ing y ++ # é İ ß ﷺ ㍿ ｶ ﾞ ー 𠀀 ก 한 ' - _ \u200d data:a/b, [ ](`),
    read: (body) => ({ words: queryWords(body), ...termsOfNote({ user: 'mei', names: [], body }) }),
    check({ words, terms, weights }, text) {
      expectStorable(words);
      expect(words.length).toBeLessThanOrEqual(48);
      expect([...terms, ...weights].filter((number) => !Number.isSafeInteger(number))).toEqual([]);
      // A note is found by its own name.
      const named = new Set(termsOfNote({ user: 'mei', names: [text], body: '' }).terms);
      expect(words.filter((word) => !named.has(termOf('mei', word)))).toEqual([]);
    },
  },
};
