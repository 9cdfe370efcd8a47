import { expect } from 'vitest';
import { extractDocument } from '../../features/documents/formats/extract.ts';
import { entryNotes } from '../../features/feeds/entry-notes.ts';
import { readOpml } from '../../features/feeds/opml.ts';
import { readFeed } from '../../features/feeds/read-feed.ts';
import { batchesOf } from '../../features/plugins/protocol.ts';
import { readExport } from '../../plugins/bookmarks/export.ts';
import { notesOf } from '../../plugins/bookmarks/notes.ts';
import { xlsxParts, zip } from '../support/documents.ts';
import { expectStorable, type Parser, pieces, unlessRefused } from './parser.ts';

const MARKUP = `< > </ /> <a " = & &amp; &#0; &#xd800; &#99999999; <!-- --> <? <![CDATA[ ]]> <!DOCTYPE <b> </b> http://a/ [ ]`;
const HTML = `${MARKUP} <p> <br> <div> <ul> <li> <blockquote> <pre> <code> <h1> <table> <tr> <td> <th> </table> <svg>
  <select> <template> * \` # | &nbsp;`;
const TAGS = ['<a href="http://a/">', '<td colspan=999 rowspan=99>', '<ol start=x>', '<img src=a alt="'];

function document(format, bytesOf: (text: string) => Buffer = Buffer.from): Pick<Parser, 'read' | 'check'> {
  return {
    read: (text) => extractDocument({ format, bytes: bytesOf(text) }),
    check(result) {
      expectStorable(result);
      // That message stands for any error that the reader did not expect, and these formats have no syntax to break.
      if (format !== 'xlsx') expect(result.message ?? '').not.toContain(`is no .${format} file`);
    },
  };
}

const WORKBOOK = xlsxParts({ Sheet: [['Name', [1, 'FORMAT']]] });

/** What stands before the first `¶` is a number format, and the rest is the sheet. */
function workbook(text: string): Buffer {
  const [format, ...sheet] = text.split('¶');
  const styles = WORKBOOK['xl/styles.xml'].replace('FORMAT', () =>
    format.replace(/[&<"]/g, (c) => `&#${c.charCodeAt(0)};`),
  );
  const xml = `<worksheet><sheetData>${sheet.join('')}</sheetData></worksheet>`;
  return zip({ ...WORKBOOK, 'xl/styles.xml': styles, 'xl/worksheets/sheet1.xml': xml }, 0);
}

export const FILE_PARSERS: Record<string, Parser> = {
  feeds: {
    frames: [
      '§',
      '<rss><channel><title>§</title><item><title>§</title><link>§</link><guid>§</guid></item>§</channel></rss>',
      '<rss><channel><item><description><![CDATA[§]]></description><pubDate>§</pubDate></item></channel></rss>',
      '<feed xml:base="§"><entry><link href="§"/><content type="xhtml">§</content></entry></feed>',
      '<rdf:RDF><channel><title>a</title></channel>§<item rdf:about="§"><title>§</title></item></rdf:RDF>',
      '<?xml version="1.0" encoding="§"?><rss><channel><item><title>茶</title></item></channel></rss>',
      '{"version":"https://jsonfeed.org/version/1","title":"§","items":[{"id":"§","title":"§","content_text":"§"}]}',
    ],
    pieces: pieces(`${MARKUP} <item> </item> </rss> <link <p> <li resource \\u0000 \\ud800 gbk hex utf-7`, '<li '),
    read(text) {
      const feed = readFeed({ bytes: Buffer.from(text), url: 'https://example.org/feed' });
      return 'code' in feed ? feed : { ...feed, bodies: entryNotes(feed.entries) };
    },
    check({ message, title, entries = [], bodies }) {
      expectStorable([message, title, bodies, entries.map(({ title, print }) => [title, print])]);
      expect(entries.filter(({ link }) => link && !/^https?:/.test(link))).toEqual([]);
    },
  },
  OPML: {
    frames: ['§', '<opml><body>§<outline text="§" xmlUrl="http://a/§"/>§</body></opml>'],
    pieces: pieces(`${MARKUP} <outline> </outline> <outline </opml>`, ' xmlUrl=', ' type="rss"'),
    read: (text) => readOpml(Buffer.from(text)),
    check(listed) {
      if (listed.refusal) expect(listed.refusal).toMatch(/OPML file/);
      else
        expect(new Set(listed.map(({ url, title = '' }) => typeof url + typeof title))).toEqual(
          new Set(['stringstring']),
        );
    },
  },
  HTML: {
    frames: ['§', '<title>§</title><p>§</p>', '<table><tr><th>§<th>b<tr><td>§</table>', '<meta charset="§">', '<pre>§'],
    pieces: pieces(HTML, ...TAGS),
    ...document('html'),
  },
  CSV: {
    frames: ['§', 'Name,Price\n§,1\nTea,§\n', 'sep=§\na;b\n', 'a;b\n"§";2\n'],
    pieces: pieces(', ; | " "" 1,5 * ` [ # - =', '\n\n'),
    ...document('csv'),
  },
  xlsx: {
    frames: [
      '0.0¶§',
      '§¶<row><c s="1"><v>-45000.5</v></c></row>',
      'yyyy-mm-dd¶<row r="§"><c r="§" t="§"><v>1</v></c><c s="1"><v>§</v></c></row>',
      '0¶<row><c t="inlineStr"><is><t>§</t></is></c>§</row>',
    ],
    pieces: pieces(
      `<row> </row> <row/> <c> </c> <c><v>1</v></c> <f>a</f> &#0; _x0000_ _xD800_ XFD s b d e 0 # ? / , . ; % E+ [ ] [$ [h] " * _
      @ yy - 1e308 2026-03-02`,
      '<row><c r="XFD1"><v>1</v></c></row>',
    ),
    ...document('xlsx', workbook),
  },
  bookmarks: {
    frames: [
      '<!DOCTYPE NETSCAPE-Bookmark-file-1><DL>§</DL>',
      '<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><DT><H3>§</H3><DL><DT><A HREF="http://a/§" ADD_DATE="§" TAGS="§">§</A><DD>§</DL></DL>',
    ],
    pieces: pieces(`${MARKUP} <DL> </DL> <DT> <DD> <H3> </H3> <p> , 1700000000`, '<DT><A HREF="http://a/">'),
    read: unlessRefused(
      (text) => notesOf(readExport(text)).notes,
      (error) => /export/.test(error.message),
    ),
    async check(notes = []) {
      const { value: batch } = await batchesOf(notes.map((note) => Buffer.from(`${JSON.stringify(note)}\n`))).next();
      expect(batch.puts).toEqual(notes);
    },
  },
};
