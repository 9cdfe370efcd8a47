import fc from 'fast-check';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { changesOf } from '../../features/feeds/changes.ts';
import { entryDate } from '../../features/feeds/entry-date.ts';
import { entryNotes } from '../../features/feeds/entry-notes.ts';
import { MAX_ENTRIES, waitAfterFailureMs } from '../../features/feeds/feed.ts';
import { feedUrl, movedUrl } from '../../features/feeds/feed-url.ts';
import { readOpml } from '../../features/feeds/opml.ts';
import { readFeed } from '../../features/feeds/read-feed.ts';
import { parseNote } from '../../platform/markdown/parse-note.ts';
import { DAY, HOUR } from '../../workflows/rules/duration.ts';
import { numbered, rssOf } from '../support/feeds.ts';

const url = 'https://tea.example/blog/feed';
const read = (file, contentType?): any => readFeed({ bytes: Buffer.from(file), contentType, url });
const notesOf = (file) => entryNotes(read(file).entries);
const atomOf = (entry) => `<feed xmlns="http://www.w3.org/2005/Atom"><title>T</title><entry>${entry}</entry></feed>`;

describe('formats', () => {
  const html = '<p>Roast it <b>twice</b>, <a href="/kiln">slowly</a>.</p><script>run()</script>';
  const [title, link, date] = ['Tea & Vec<T>', 'https://tea.example/oolong', '2026-03-02T09:30:00Z'];
  const named = '<title>Tea &amp; Vec&lt;T&gt;</title>';
  test.each(
    Object.entries({
      rss: rssOf([{ title, link, description: html, pubDate: 'Mon, 02 Mar 2026 09:30:00 GMT' }]),
      rdf: `<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"
        xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>T</title></channel><item rdf:about="${link}">${named}
        <description><![CDATA[${html}]]></description><dc:date>${date}</dc:date></item></rdf:RDF>`,
      atom: atomOf(`${named}<link rel="edit" href="/e"/><link href="../oolong"/><updated>${date}</updated>
        <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">${html}</div></content>`),
      json: JSON.stringify({
        version: 'https://jsonfeed.org/version/1.1',
        items: [{ id: 1, title, url: link, content_html: html, date_published: date }],
      }),
    }),
  )('%s gives the same note', (_, file) => {
    expect(notesOf(file)).toEqual([
      `# Tea & Vec\\<T>\n\n<${link}> · 2026-03-02\n\nRoast it **twice**, [slowly](https://tea.example/kiln).\n`,
    ]);
  });

  test("an entry's text makes no front matter, tag or wikilink", () => {
    const text = '---\nindex_only: true\n---\n#spam [[Home]]';
    for (const body of notesOf(
      rssOf([{ description: text }, { title: '#spam [[Home]]' }, { description: '<hr>index_only: true<hr>' }]),
    ))
      expect(parseNote({ key: 'a.md', body })).toMatchObject({ indexOnly: false, tags: [], links: [] });
  });

  test('RDF items count whether or not the channel lists them', () => {
    const items = ['a', 'a', 'b'].map((about, n) => `<item rdf:about="${about}"><title>${n}</title></item>`).join('');
    const channel = '<channel><items><rdf:Seq><rdf:li rdf:resource="a"/></rdf:Seq></items></channel>';
    const file = `<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">${channel}${items}</rdf:RDF>`;
    expect(notesOf(file)).toEqual(['# 0\n', '# 1\n', '# 2\n']);
  });

  test('a bare ampersand, an HTML entity, a DTD and noise around the document lose nothing', () => {
    const feed = '<rss><channel><item><title>R&D&nbsp;&eacute;t&eacute; &lol;</title></item></channel></rss>';
    const file = `\n<?xml version="1.0"?><!-- <html> --><!DOCTYPE rss [<!ENTITY lol "ha">]>${feed}<b>Warning`;
    expect(read(file).entries).toMatchObject([{ title: 'R&D été &lol;' }]);
    expect(read('<rss>\n</rss>')).toEqual({ title: undefined, entries: [], misencoded: false });
  });

  test('an entry that is too long or too deep for a note still gives one', () => {
    const [entry] = read(rssOf([{ title: 'T' }])).entries;
    const [long, deep] = entryNotes([
      { ...entry, html: `<pre>${'x'.repeat(5_300_000)}</pre>` },
      { ...entry, html: `${'<b>'.repeat(5000)}core` },
    ]);
    expect([Buffer.byteLength(long), long.slice(-22)]).toEqual([5 * 2 ** 20, 'too long for a note.*\n']);
    expect(deep).toContain('core');
  });

  test.each([
    ['', /empty/],
    ['{"items": [', /not valid JSON/],
    ['{"error": 1}', /not an RSS/],
    [rssOf([{ title: 'a' }]).slice(0, -20), /cut off/],
    ['<html><link rel="alternate" type="application/atom+xml" href="/atom"></html>', /tea\.example\/atom$/],
    [
      `<rss><channel>${'<item/>'.repeat(MAX_ENTRIES)}${'<item>'.repeat(MAX_ENTRIES + 1)}</channel></rss>`,
      /over the limit/,
    ],
  ])('what is no whole feed is refused with the cause: %#', (file, cause) => {
    expect(read(file).message).toMatch(cause);
  });
});

describe('encodings', () => {
  const texts = { gb2312: '茅台酒', gbk: '烏龍茶的做法', big5: '烏龍茶', shift_jis: '緑茶です', 'euc-kr': '녹차' };
  test.each(
    Object.entries({
      ...texts,
      'koi8-r': 'Чай',
      'windows-1251': 'Чай',
      'iso-8859-2': 'Łódź',
      'utf-16le': '茶 é',
      'utf-8': '茶 é',
    }),
  )('%s is read whether the server names it, the file does, or the server sends a default', (encoding, title) => {
    const bare = rssOf([{ title }]);
    const declared = `<?xml version="1.0" encoding="${encoding}"?>${bare}`;
    const cases = [[bare, encoding], [declared, encoding], [declared], [declared, 'utf-8'], [declared, 'ISO-8859-1']];
    for (const [file, charset] of cases) {
      const feed = read(iconv.encode(file, encoding), charset ? `text/xml; charset="${charset}"` : 'text/xml');
      expect(feed.entries[0].title).toBe(title);
    }
  });

  test('Latin-1 means Windows-1252, and UTF-8 under a false name stays UTF-8', () => {
    const file = `<?xml version="1.0" encoding="ISO-8859-1"?>${rssOf([{ title: '“thé” €' }])}`;
    for (const bytes of [iconv.encode(file, 'windows-1252'), file])
      expect(read(bytes).entries[0].title).toBe('“thé” €');
  });
});

test.each([
  ['Fri, 02 Mar 2026 09:30:00 +0100', '2026-03-02T08:30:00.000Z'],
  ['Monday, 2 March 2026 9:30:00 EDT', '2026-03-02T13:30:00.000Z'],
  ['lun, 02 Mar 2026 09:30:00 CEST', '2026-03-02T09:30:00.000Z'],
  ['Seg, 24 Set 2018 19:42:40 -0300', '2018-09-24T22:42:40.000Z'],
  ['02 Mar 26 09:30 PST', '2026-03-02T17:30:00.000Z'],
  ['2026-03-02 09:30:00', '2026-03-02T09:30:00.000Z'],
  ['0000-00-00T00:00:00Z', undefined],
  ['yesterday', undefined],
])('the date %s is %s', (written, read) => expect(entryDate(written)?.toISOString()).toBe(read));

describe('entries over several polls', () => {
  /** The notes after these polls, and how many writes made them. */
  function polled(...polls) {
    const [known, notes] = [new Map(), new Map()];
    let writes = 0;
    for (const [version, items] of polls.entries()) {
      const at = { first: version === 0, version, now: new Date('2026-03-02') };
      const { seen, toWrite } = changesOf(read(rssOf(items)).entries, [...known.values()], at);
      for (const entry of seen) known.set(entry.name, entry);
      for (const { name, entry } of toWrite) notes.set(name, entry.title ?? entry.html);
      writes += toWrite.length;
    }
    return { notes: [...notes.values()].sort(), writes };
  }
  const day = (n) => new Date(Date.UTC(2020, 0, 1 + n)).toUTCString();

  test('none is lost or doubled, whatever its id, link and date are worth, in any order and through edits', () => {
    const worth = fc.constantFrom('own', 'missing', 'shared', 'unstable');
    const poll = fc.record({ shown: fc.shuffledSubarray([0, 1, 2, 3, 4, 5], { minLength: 2 }), edit: fc.nat(5) });
    const feeds = fc.record({
      guid: worth,
      link: worth,
      date: worth,
      polls: fc.array(poll, { minLength: 2, maxLength: 4 }),
    });
    const value = (kind, n, round) => ({ own: n + 1, shared: 99, unstable: 100 * (round + 1) + n })[kind];
    fc.assert(
      fc.property(feeds, ({ guid, link, date, polls }) => {
        // With these, nothing tells an old entry from a new one that has the same words.
        fc.pre(guid === 'own' || link !== 'unstable' || (guid !== 'unstable' && date !== 'unstable'));
        const editable = guid === 'own' || (guid !== 'unstable' && link !== 'unstable' && date !== 'unstable');
        const items = polls.map(({ shown, edit }, round) =>
          shown.map((n) => ({
            title: `Entry ${n}`,
            description: `Text ${n} ${editable && edit === n ? round : ''}`,
            guid: value(guid, n, round),
            link: link === 'missing' ? undefined : `/${value(link, n, round)}`,
            pubDate: date === 'missing' ? undefined : day(value(date, n, round)),
          })),
        );
        expect(polled(...items).notes).toEqual([...new Set(items.flat().map(({ title }) => title))].sort());
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test('new ids and dates in every poll rewrite nothing', () => {
    const poll = (round) => numbered(3, (n) => ({ guid: `${round}-${n}`, title: `E${n}`, pubDate: day(round) }));
    expect(polled(poll(0), poll(1), poll(2)).writes).toBe(3);
  });

  test('entries that look alike are not taken for each other', () => {
    const report = (n) => ({ guid: n, title: 'Backup', link: '/status', description: 'It worked.', pubDate: day(n) });
    expect(polled([report(1), report(2)], [report(2), report(3)]).notes).toHaveLength(3);
    const only = (n) => [{ guid: 'latest', title: `E${n}`, link: `/${n}`, description: `Text ${n}` }];
    expect(polled(only(1), only(2)).notes).toEqual(['E1', 'E2']);
    const placed = (...titles) => titles.map((title, guid) => ({ guid, title }));
    expect(polled(placed('B', 'A'), placed('C', 'B')).notes).toEqual(['A', 'B', 'C']);
  });

  test('an entry with an id of its own may be rewritten whole', () => {
    expect(
      polled([{ guid: 1, title: 'A', description: 'a' }], [{ guid: 1, title: 'B', description: 'b' }]).notes,
    ).toEqual(['B']);
  });
});

test('a failing feed waits twice as long each time, up to a day, or as its server says at first', () => {
  const waits = (failure) => [0, 1, 2, 9].map((before) => waitAfterFailureMs(60, before, failure));
  expect(waits({})).toEqual([HOUR, 2 * HOUR, 4 * HOUR, DAY]);
  expect(waits({ quiet: { ms: 0 } })).toEqual([0, 0, 4 * HOUR, DAY]);
});

test('a URL has one spelling, and its login moves only within its origin', () => {
  const given = [' HTTP://Tea.example:80/a#top', 'feed://tea.example/a', 'feed:http://tea.example/a'];
  expect(given.map(feedUrl)).toEqual(given.map(() => 'http://tea.example/a'));
  expect(['file:///a', 'tea.example', ''].map(feedUrl)).toEqual([undefined, undefined, undefined]);
  expect(movedUrl('http://u:p@tea.example/a', 'http://tea.example/b')).toBe('http://u:p@tea.example/b');
  expect(movedUrl('http://u:p@tea.example/a', 'http://pot.example/b')).toBe('http://pot.example/b');
});

test('OPML gives the feeds in all of its folders, or says why it cannot', () => {
  const opml = (body) => readOpml(Buffer.from(`<opml version="2.0"><body>${body}</body></opml>`));
  const listed = '<outline text="Tea"><outline text="A &amp; B" xmlurl="http://a.example/?a=1&amp;b=2"/></outline>';
  expect(opml(`${listed}<!-- <outline xmlUrl="http://old.example"/> --><outline text="A note"/>`)).toEqual([
    { url: 'http://a.example/?a=1&b=2', title: 'A & B' },
  ]);
  expect(opml('')).toEqual({ refusal: expect.stringMatching(/lists no feed/) });
  expect(opml(`${listed}<outline text="5" tall" xmlUrl="http://b.example"/>`)).toEqual({
    refusal: expect.stringMatching(/well-formed/),
  });
  expect(readOpml(Buffer.from(rssOf([])))).toEqual({ refusal: expect.stringMatching(/not an OPML/) });
});
