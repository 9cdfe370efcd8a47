import fc from 'fast-check';
import iconv from 'iconv-lite';
import MarkdownIt from 'markdown-it';
import { describe, expect, test } from 'vitest';
import { extractDocument } from '../../features/documents/formats/extract.ts';
import { htmlToMarkdown } from '../../features/documents/formats/html.ts';
import { sheetToMarkdown } from '../../features/documents/formats/sheet.ts';
import { MAX_UNPACKED_BYTES } from '../../features/documents/formats.ts';
import { parseNote } from '../../platform/markdown/parse-note.ts';
import { blocks, docx, pdf, table, xlsx, xlsxParts, zip } from '../support/documents.ts';

const read = (format, content): Promise<any> => extractDocument({ format, bytes: Buffer.from(content) });
const textOf = async (format, content) => {
  const result = await read(format, content);
  return result.markdown ?? result;
};

/** The texts that a reader of the Markdown sees, by cell or paragraph. */
const shownIn = (markdown) =>
  new MarkdownIt({ html: true })
    .parse(markdown, {})
    .filter(({ type }) => type === 'inline')
    .map(({ children }) =>
      children.map(({ type, content }) => (type.startsWith('text') ? content : `{${type}}`)).join(''),
    );

describe('a sheet', () => {
  const piece = fc.constantFrom(...'|\\*_`[]()<>&#~!-+=:.";, 1a茶', '[[', ']]', '&amp;', '<b>', '---');
  const cell = fc.string({ unit: piece, maxLength: 6 }).map((text) => text.trim());
  const grid = fc.array(fc.array(cell, { maxLength: 4 }), { maxLength: 6 });

  test('shows every cell in order and as it was written, and makes no link or tag', () => {
    fc.assert(
      fc.property(grid, (rows) => {
        const body = sheetToMarkdown(rows);
        expect(
          shownIn(body)
            .flatMap((text) => text.split(' · '))
            .filter(Boolean),
        ).toEqual(rows.flat().filter(Boolean));
        expect(parseNote({ key: 'sheet.csv', body })).toMatchObject({ links: [], tags: [] });
      }),
      { seed: 5, numRuns: 500 },
    );
  });

  test('keeps titles and footnotes as text, and tells one table from the next', () => {
    const rows = [
      ['Harvest'],
      ['Printed', 'Monday'],
      [],
      ['Tea', '2025', '2026', 'Farm'],
      ['Sencha', '1', '2', 'Uji'],
      [],
      ['Assam', '3', '', 'Tezpur'],
      [],
      ['Staff'],
      ['Name', 'Role'],
      ['Mei', 'Taster'],
      [],
      ['In kg.'],
    ];
    expect(`${sheetToMarkdown(rows)}\n`).toBe(
      blocks(
        'Harvest',
        'Printed · Monday',
        table(['Tea', '2025', '2026', 'Farm'], ['Sencha', 1, 2, 'Uji'], ['Assam', 3, '', 'Tezpur']),
        'Staff',
        table(['Name', 'Role'], ['Mei', 'Taster']),
        'In kg.',
      ),
    );
  });

  test('takes a header with an empty corner, or of one column, for a header', () => {
    expect(
      sheetToMarkdown([
        ['', 'Kg'],
        ['Sencha', '1'],
      ]),
    ).toBe(table(['', 'Kg'], ['Sencha', 1]));
    expect(sheetToMarkdown([['Tea'], ['Sencha']])).toBe(table(['Tea'], ['Sencha']));
  });
});

describe('CSV', () => {
  const rows = [
    ['名称', '产地', '说明'],
    ['龙井', '浙江杭州', '清明前采摘的绿茶, 味道鲜爽; "上品"'],
    ['普洱', '云南', '可以长期存放\n越陈越香'],
  ];
  const saved = (separator, end = '\n') =>
    rows
      .map((row) =>
        row.map((text) => (/[,;"\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text)).join(separator),
      )
      .join(end);
  const expected = blocks(table(rows[0], rows[1], ['普洱', '云南', '可以长期存放<br>越陈越香']));

  test('gives the same table with any usual separator, encoding and line end', async () => {
    for (const separator of [',', ';', '\t', '|', ', ']) {
      for (const [encoding, addBOM] of [
        ['utf8', false],
        ['utf8', true],
        ['utf16le', true],
        ['gbk', false],
      ] as const) {
        expect(await textOf('csv', iconv.encode(saved(separator, '\r\n'), encoding, { addBOM }))).toBe(expected);
      }
    }
    expect(await textOf('csv', `sep=^\n${saved('^', '\r')}`)).toBe(expected);
    expect(await textOf('csv', `Teas, by origin\n\n${saved(';')}\n;;\n`)).toBe(`Teas, by origin\n\n${expected}`);
  });

  test('splits no decimal comma, and keeps the cells of a long row', async () => {
    expect(await textOf('csv', 'Tea;Price, net\nSencha;1,50\n')).toBe(
      blocks(table(['Tea', 'Price, net'], ['Sencha', '1,50'])),
    );
    expect(await textOf('csv', 'Price\n1,50\n2,75\n')).toBe(blocks(table(['Price'], ['1,50'], ['2,75'])));
    expect(await textOf('csv', 'a,b\n007,5" pot,x\n')).toBe(blocks(table(['a', 'b', ''], ['007', '5" pot', 'x'])));
  });
});

describe('XLSX', () => {
  test('gives each sheet a heading, in the order of the tabs', async () => {
    const book = xlsx({
      Stock: [[null, 'Spring 2026'], [], [null, 'Tea', 'Note'], [null, 'a|b', 'one\ntwo']],
      Empty: [],
      茶: [
        ['x', 'y'],
        [1, null],
      ],
    });
    expect(await textOf('xlsx', book)).toBe(
      blocks(
        '## Stock',
        'Spring 2026',
        table(['Tea', 'Note'], ['a\\|b', 'one<br>two']),
        '## Empty',
        '## 茶',
        table(['x', 'y'], [1, '']),
      ),
    );
  });

  test.each([
    [[46083, 14], '2026-03-02'],
    [[46083, 'dd/mm/yyyy'], '02/03/2026'],
    [[46083.395833333336, 'yyyy"年"m"月"d"日" hh:mm'], '2026年3月2日 09:30'],
    [[1.5, 46], '36:00:00'],
    [[0.256, 10], '25.60%'],
    [[-1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)'], '$(1,234.50)'],
    [[1234.5, '#,##0.00\\ [$€-407]'], '1,234.50 €'],
    [[42, '00000'], '00042'],
    [[42, ';;;'], '42'],
    [0.1 + 0.2, '0.3'],
    [123456789012345, '123456789012345'],
    [0, '0'],
    [{ type: 'b', xml: '<v>0</v>' }, 'FALSE'],
    [{ type: 'e', xml: '<f>1/0</f><v>#DIV/0!</v>' }, '#DIV/0!'],
    [{ type: 'n', xml: '<f>1+2</f><v>3</v>' }, '3'],
    [{ type: 'n', xml: '<f>1+2</f><v/>' }, '=1+2'],
    [{ type: 'inlineStr', xml: '<is><r><t>抹</t></r><r><t>茶_x000D_</t></r><rPh><t>マッチャ</t></rPh></is>' }, '抹茶'],
  ])('shows %j as %s', async (cell, shown) => {
    expect(shownIn(await textOf('xlsx', xlsx({ Sheet: [['Value'], [cell]] })))).toEqual(['Sheet', 'Value', shown]);
  });

  test('counts dates from 1904 where the workbook does, and durations as ever', async () => {
    const book = xlsx({ Sheet: [[[44621, 14], [1.5, 46], 7]] }, { from1904: true });
    expect(shownIn(await textOf('xlsx', book))).toEqual(['Sheet', '2026-03-02', '36:00:00', '7']);
  });
});

test('DOCX keeps tables among their paragraphs, with merged and nested cells', async () => {
  const stock = [
    [{ text: 'Stock', span: 3 }],
    ['Tea', 'Kg', 'Note'],
    [{ text: 'a|b', span: 2 }, 'one\ntwo'],
    [
      'Assam',
      '',
      [
        ['x', 'y'],
        ['1', '2'],
      ],
    ],
  ];
  expect(
    await textOf('docx', docx([{ heading: 'Report' }, 'Before.', stock, 'Between.', [['p', 'q']], '# no heading'])),
  ).toBe(
    blocks(
      '# Report',
      'Before.',
      'Stock',
      table(['Tea', 'Kg', 'Note'], ['a\\|b', '', 'one<br>two'], ['Assam', '', 'x; y<br>1; 2']),
      'Between.',
      table(['p', 'q']),
      '\\# no heading',
    ),
  );
});

test("DOCX gives clauses and headings Word's own numbers", async () => {
  const val = (name, value) => `<w:${name} w:val="${value}"/>`;
  const level = (at, format, text) =>
    `<w:lvl w:ilvl="${at}">${val('start', 1)}${val('numFmt', format)}${val('lvlText', text)}</w:lvl>`;
  const use = (id, of, more = '') => `<w:num w:numId="${id}">${val('abstractNumId', of)}${more}</w:num>`;
  const list = (id, at = 0) => `<w:numPr>${val('ilvl', at)}${val('numId', id)}</w:numPr>`;
  const paragraph = (text, format = '') => `<w:p><w:pPr>${format}</w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`;
  const part = (root, xml) =>
    `<w:${root} xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">${xml}</w:${root}>`;
  const definitions = [
    level(0, 'decimal', '%1') + level(1, 'decimal', '%1.%2') + level(2, 'lowerLetter', '(%3)'),
    level(0, 'decimal', '%1.'),
    level(0, 'upperRoman', 'Annex %1') + level(1, 'chineseCounting', '第%2条'),
    level(0, 'bullet', 'o'),
  ].map((levels, id) => `<w:abstractNum w:abstractNumId="${id}">${levels}</w:abstractNum>`);
  const restart = `<w:lvlOverride w:ilvl="0">${val('startOverride', 7)}</w:lvlOverride>`;
  const heading = val('pStyle', 'Heading1');
  const body = [
    paragraph('Price', heading),
    paragraph('It is fixed.', list(1, 1)),
    paragraph('', `${list(1, 1)}<w:rPr><w:del w:id="1"/></w:rPr>`),
    paragraph('Not numbered now.', `<w:pPrChange><w:pPr>${list(1, 1)}</w:pPr></w:pPrChange>`),
    paragraph('It includes', list(1, 1)),
    paragraph('tax', list(1, 2)),
    paragraph('Term', heading),
    paragraph('One year.', list(1, 1)),
    paragraph('Notes', heading + list(0)),
    ...[2, 5, 2, 3, 3, 4].map((id) => paragraph('Step', list(id))),
    paragraph('范围', list(4, 1)),
  ];
  const file = zip({
    'word/document.xml': part('document', `<w:body>${body.join('')}</w:body>`),
    'word/numbering.xml': part(
      'numbering',
      [...definitions, use(1, 0), use(2, 1), use(3, 1, restart), use(4, 2), use(5, 3)].join(''),
    ),
    'word/styles.xml': part(
      'styles',
      `<w:style w:type="paragraph" w:styleId="Heading1"><w:pPr><w:numPr>${val('numId', 1)}</w:numPr></w:pPr></w:style>`,
    ),
  });
  expect((await textOf('docx', file)).trim().split('\n\n')).toEqual([
    ...[
      '# 1 Price',
      '1.1 It is fixed.',
      'Not numbered now.',
      '1.2 It includes',
      '(a) tax',
      '# 2 Term',
      '2.1 One year.',
    ],
    ...['# Notes', '1. Step', '-   Step', '2. Step', '7. Step', '8. Step', 'Annex I Step', '第一条 范围'],
  ]);
});

describe('HTML', () => {
  test('places spanning and empty cells, and keeps the caption and the order that a browser shows', () => {
    const html = `<table><caption>Stock</caption><tfoot><tr><td colspan=2>Sum<td>3</tfoot><thead><tr><td><th>Tea<th>Kg</thead>
      <tr><td rowspan=2>Green<td><b>Sencha</b><td>1<tr><td><code>a|b</code><td>2</table>`;
    expect(`${htmlToMarkdown(html)}\n`).toBe(
      blocks('Stock', table(['', 'Tea', 'Kg'], ['Green', '**Sencha**', 1], ['', '`a\\|b`', 2], ['Sum', '', 3])),
    );
  });

  test('unwraps a table that only lays out the page', () => {
    const html = '<table><tr><td><h1>News</h1><table><tr><td>a<td>b<tr><td>1<td>2</table></table>';
    expect(`${htmlToMarkdown(html)}\n`).toBe(blocks('# News', table(['a', 'b'], [1, 2])));
  });

  test('drops code, keeps text as text, and resolves links', () => {
    const html = `<style>p{}</style><script>go()</script><p>&lt;b&gt; [[x]] #tag <a href="javascript:go()">run</a>
      <a href="../a (1)">[1]</a> <img src="data:image/png;base64,AA" alt="Leaf"></p><pre>a  *b*</pre>`;
    expect(`${htmlToMarkdown(html, { baseUrl: 'https://example.org/x/y/' })}\n`).toBe(
      blocks('\\<b> \\[\\[x]] \\#tag run [\\[1\\]](https://example.org/x/a%20%281%29) Leaf', '```\na  *b*\n```'),
    );
  });

  test('gives a page its title, in the encoding that it states or has', async () => {
    const page = '<html><head><meta charset="big5"><title>烏龍</title></head><body><p>茶</p></body></html>';
    for (const encoding of ['big5', 'utf8'])
      expect(await textOf('html', iconv.encode(page, encoding))).toBe(blocks('# 烏龍', '茶'));
  });
});

describe('PDF', () => {
  test('gives paragraphs, and a table for text in rows and columns', async () => {
    const page = [
      [50, 50, 'The harvest was'],
      [50, 62, 'early.'],
      [50, 100, 'Tea'],
      [200, 100, 'Farm'],
      [300, 100, 'Kg'],
      [50, 116, 'Iron'],
      [50, 128, 'Goddess'],
      [200, 116, 'Anxi'],
      [305, 116, '7'],
      [50, 144, 'a|b'],
      [300, 144, '12'],
      [50, 180, 'After.'],
    ];
    expect(
      await textOf(
        'pdf',
        pdf([
          page,
          [
            [50, 50, '乌龙茶是半'],
            [50, 62, '发酵茶。'],
          ],
        ]),
      ),
    ).toBe(
      blocks(
        'The harvest was early.',
        table(['Tea', 'Farm', 'Kg'], ['Iron Goddess', 'Anxi', 7], ['a\\|b', '', 12]),
        'After.',
        '乌龙茶是半发酵茶。',
      ),
    );
  });

  const linesAt = (x, lines, top = 50) => lines.map((text, at) => [x, top + 12 * at, text]);

  test.each([
    [['an oxi-', 'dation of the leaf'], 'an oxidation of the leaf'],
    [['a hand-', 'picked and sun-', 'dried leaf'], 'a handpicked and sun-dried leaf'],
    [['hand-picked or hand-', 'picked'], 'hand-picked or hand-picked'],
    [['die Tee-', 'kanne der Nord-', 'Ostsee'], 'die Teekanne der Nord-Ostsee'],
    [['pages 3-', '5 of the OXI-', 'DATION notes'], 'pages 3- 5 of the OXIDATION notes'],
  ])('joins the words that %j breaks, and keeps compounds', async (lines, text) => {
    expect(await textOf('pdf', pdf([linesAt(50, lines)]))).toBe(blocks(text));
  });

  test('joins a word that is broken over two pages', async () => {
    expect(await textOf('pdf', pdf([linesAt(50, ['the oxi-']), linesAt(50, ['dation'])]))).toBe(
      blocks('the oxidation'),
    );
  });

  const byRow = (...columns) => columns.flat().sort((a, b) => a[1] - b[1]);

  test('reads columns of prose that were drawn row by row', async () => {
    const columns = [
      [
        'The leaves are picked in April and',
        'left to wither on bamboo trays for',
        'a night. Then they are shaken and',
        'set aside.',
      ],
      ['Roasting comes last, over a bed of', 'charcoal that is covered with ash', 'so that nothing burns.'],
      ['Buyers come up the valley in May', 'and taste every lot before noon.'],
    ];
    const page = byRow(...columns.map((lines, at) => linesAt(30 + 185 * at, lines, 50 + at)));
    const foot = 'All of this was written down by the grower, who has kept the same garden for forty years.';
    expect(await textOf('pdf', pdf([[[250, 20, 'Making tea'], ...page, [30, 110, foot]]]))).toBe(
      blocks('Making tea', ...columns.map((lines) => lines.join(' ')), foot),
    );
  });

  test('keeps a table of whole sentences', async () => {
    const rows = [
      ['The leaves taste of smoke and ash.', 'Let them rest for another month.'],
      ['The brew is too pale in the cup', 'Use water that is close to boiling'],
      ['The tin has rusted along its seam.', 'Move the tea to a glazed jar today.'],
    ];
    const page = byRow(
      ...[0, 1].map((at) =>
        linesAt(
          50 + 250 * at,
          rows.map((row) => row[at]),
        ),
      ),
    );
    expect(await textOf('pdf', pdf([page]))).toBe(blocks(table(rows[0], rows[1], rows[2])));
  });

  test('keeps the words of a justified cell together', async () => {
    const page = [
      [50, 50, 'Kg'],
      [200, 50, 'Tea'],
      [50, 70, '7'],
      [200, 70, 'Iron Goddess of'],
      [200, 82, 'a'],
      [250, 82, 'kind'],
    ];
    expect(await textOf('pdf', pdf([page]))).toBe(blocks(table(['Kg', 'Tea'], [7, 'Iron Goddess of a kind'])));
  });

  test('reads two columns of prose one after the other, and tells of a page without text', async () => {
    const column = (x, word) => Array.from({ length: 12 }, (_, line) => [x, 50 + 12 * line, word]);
    expect(await read('pdf', pdf([[...column(50, 'left'), ...column(300, 'right')], []]))).toEqual({
      markdown: blocks('left '.repeat(12).trim(), 'right '.repeat(12).trim()),
      warnings: [expect.stringContaining('1 of 2 pages')],
    });
  });
});

describe('a file that cannot be read is refused with its cause', () => {
  const book = { Sheet: [['Tea'], ['Sencha']] };
  const compound = (name) => Buffer.concat([Buffer.from('d0cf11e0a1b11ae1', 'hex'), Buffer.from(name, 'utf16le')]);
  /** Changes the size that the archive's directory states for its first part. */
  function stating(size, bytes) {
    bytes.writeUInt32LE(size, bytes.indexOf('PK\x01\x02') + 24);
    return bytes;
  }
  const flipped = () => Buffer.from(zip(xlsxParts(book), 0).toString('latin1').replace('Sencha', 'Bancha'), 'latin1');
  const diagonal = () => Array.from({ length: 1500 }, (_, at) => `${','.repeat(at)}x`).join('\n');

  test.each([
    ['cut short', 'docx', () => docx(['Tea']).subarray(0, 200), 'corrupt', 'damaged'],
    ['empty', 'xlsx', () => '', 'corrupt', 'is empty'],
    ['with one changed letter', 'xlsx', flipped, 'corrupt', 'checksum'],
    ['of another kind', 'xlsx', () => docx(['Tea']), 'corrupt', 'not a workbook'],
    ['of another kind', 'docx', () => xlsx(book), 'corrupt', 'no .docx'],
    ['of another kind', 'csv', () => xlsx(book), 'corrupt', 'ZIP'],
    ['of another kind', 'html', () => pdf([[]]), 'corrupt', 'PDF'],
    ['of another kind', 'pdf', () => 'Tea', 'corrupt', 'no .pdf'],
    ['from before 2007', 'xlsx', () => compound('Workbook'), 'corrupt', '.xls format'],
    ['with an open quote', 'csv', () => 'a,b\n1,"two\n3,4\n', 'corrupt', 'row 2'],
    ['with a password', 'docx', () => compound('EncryptedPackage'), 'encrypted', 'password'],
    ['with a password', 'pdf', () => pdf([[]], { password: true }), 'encrypted', 'password'],
    ['too large unpacked', 'docx', () => stating(MAX_UNPACKED_BYTES + 1, docx(['Tea'])), 'too_large', '100 MB'],
    ['larger than it states', 'docx', () => stating(10, docx(['Tea'])), 'corrupt', 'damaged'],
    ['too large unpacked', 'pdf', () => pdf([Buffer.alloc(MAX_UNPACKED_BYTES + 1, ' ')]), 'too_large', '100 MB'],
    ['with too much text', 'csv', () => 'x'.repeat(6e6), 'too_large', '5 MB'],
    ['with too many empty cells', 'csv', diagonal, 'too_large', '5 MB'],
  ])('%s, as %s', async (_, format, make, refusal, words) => {
    expect(await read(format, make())).toEqual({ refusal, message: expect.stringContaining(words) });
  });
});
