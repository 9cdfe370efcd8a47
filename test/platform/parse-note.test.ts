import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MAX_CHUNK_BYTES } from '../../platform/markdown/chunks.ts';
import { parseNote } from '../../platform/markdown/parse-note.ts';
import { plainText } from '../../platform/markdown/plain-text.ts';

const parse = (body, key = 'Dir/Note.md') => parseNote({ key, body });
const names = (body) => parse(body).links.map((link) => link.name);

describe('links', () => {
  it.each([
    ['[[Tea|a drink]]', { target: 'Tea', name: 'tea', besidePath: 'dir/tea', heading: null, embed: false }],
    ['| a |\n|---|\n| [[Tea\\|x]] |', { name: 'tea', quote: '| [[Tea\\|x]] |' }],
    ['[[Tea.md#A#B c]]', { name: 'tea', heading: 'bc' }],
    ['[[Tea#^Id-1]]', { heading: null, block: 'id-1' }],
    ['[[#Top]]', { name: '', besidePath: '', heading: 'top' }],
    ['[[Plan [draft]]]', { name: 'plan [draft]' }],
    ['![[P.png|200]]', { name: 'p.png', embed: true }],
    ['[[Book.pdf#page=3]]', { name: 'book.pdf', heading: null }],
    ['[x](../Green%20%E8%8C%B6.md "Title")', { name: 'green 茶', besidePath: 'green 茶' }],
    ['![x](<./my img.png>)', { name: 'dir/my img.png', embed: true }],
    ['[x](/A/Tea%20(hot).md)', { name: 'a/tea (hot)', besidePath: 'a/tea (hot)' }],
    ['[x](C%23.md)', { name: 'c#', heading: null }],
    ['[x][R]\n\n[r]: Tea.md', { name: 'tea', quote: '[x][R]' }],
    ['[[1]](https://example.com) [![a](p.png)](https://example.com)', { name: 'p.png' }],
    ['Text[^1]\n\n[^1]: [[Tea]]', { name: 'tea' }],
    ['---\nup: "[[Tea]]"\n---\n', { name: 'tea', quote: 'up: "[[Tea]]"' }],
    ['It costs $5, and [[Tea]] costs $6.', { name: 'tea' }],
    ['- a\n\t- b\n\t\t- [[Tea]] [[tea]]', { name: 'tea' }],
    ['A ` tick\n\n[[Tea]] and `', { name: 'tea' }],
  ])('reads the one link of %j', (body, link) => {
    expect(parse(body).links).toMatchObject([link]);
  });

  it.each([
    '`X`',
    '`` ` X ``',
    '```\nX\n```',
    '~~~\nX',
    '- a\n  ```\n  X\n  ```',
    '> ```\n> X\n> ```',
    'a\n\n    X',
    '$ a$ $a X b$',
    '$$\nX\n\nb\n$$',
    'a %% X %% b',
    '%%\n\nX\n\n%%',
    '<!-- X -->',
    '<style> X </style>',
  ])('finds no link or tag in %j', (template) => {
    expect(parse(template.replace('X', '[[a]] [b](c.md) #d'))).toMatchObject({ links: [], tags: [] });
  });

  it('leaves out addresses on the web and escaped brackets', () => {
    expect(names('[a](https://example.com/a.md) [b](mailto:a@example.com) \\[[c]] [[]] [d]() [e](#)')).toEqual([]);
  });

  it('matches a heading by its text, its encoding and its slug', () => {
    const { headings } = parse('## My *Heading*: x');
    for (const link of ['[[b#My Heading: x]]', '[b](b.md#My%20Heading:%20x)', '[b](b.md#my-heading-x)']) {
      expect(headings).toEqual([parse(link).links[0].heading]);
    }
  });

  it('keeps track of code and lists in a note of many thousand lines', () => {
    const code = `\`\`\`\n${'[[code]]\n\n'.repeat(3000)}\`\`\`\n`;
    expect(names(`${'a\n\n'.repeat(900)}${code}${'- a\n\n    [[item]]\n'.repeat(1500)}\n[[end]]`)).toEqual([
      'item',
      'end',
    ]);
  });

  it('goes on reading after nesting of any depth', () => {
    expect(names(`${'- '.repeat(500)}[[deep]]\n\n\`\`\`\n[[code]]\n\`\`\`\n[[end]]`)).toEqual(['deep', 'end']);
  });
});

describe('a note', () => {
  it('has the tags of its front matter and its text', () => {
    const text =
      '#tea #a/b, #读书/笔记。 **#bold** #123 #y2k C# x.com/#no https://x.com/?a=_#no <b style="color: #fff">';
    expect(parse(`---\ntags: [Tea]\n---\n${text}`).tags).toEqual(['Tea', 'a/b', '读书/笔记', 'bold', 'y2k']);
  });

  it('has block ids, but no powers', () => {
    expect(parse('One ^Ab-1\n\n- two ^b\n\n^c\n\nx^2').blocks).toEqual(['ab-1', 'b', 'c']);
  });

  it.each([
    ['## The **big** [[Tea|cup]] &amp; pot\n\n# Later', 'The big cup & pot'],
    ['Intro\n\nOnly\n====', 'Only'],
    ['Intro\n# One\n# Two', null],
    ['%%\n# Hidden\n%%\n## Shown', 'Shown'],
    ['```\n# code\n```', null],
  ])('takes the heading of %j to be %j', (body, heading) => {
    expect(parse(body).heading).toBe(heading);
  });

  it('is empty with only front matter, and has no chunks without words', () => {
    expect(parse('---\ntitle: T\n---\n \n')).toMatchObject({ empty: true, chunks: [] });
    expect(parse('12 + 3\n\n![[p.png]]')).toMatchObject({ empty: false, chunks: [] });
  });

  it.each([
    '```dataview\nLIST\n```',
    '`= this.file.name`',
    '%% private %%',
    '<!-- private -->',
    '<svg><path d="M0"/></svg>',
    '![x](data:image/png;base64,iVBORw0KGgo=)',
    '<img src="data:image/png;base64,iVBORw0KGgo=">',
    'QUJD'.repeat(100),
    `${'QUJD'.repeat(19)}\n${'QUJD'.repeat(19)}\nQQ==`,
  ])('keeps %j out of its chunks', (data) => {
    expect(parse(`---\na: b\n---\nBefore\n\n${data}\n\nAfter`).chunks).toEqual(['Before\n\nAfter']);
  });

  it('keeps the text of an admonition and of a drawing', () => {
    expect(parse('```ad-note\nWords\n```').chunks).toEqual(['Words']);
    const drawing = '==⚠ Switch view ⚠==\n\n# Excalidraw Data\n## Text Elements\nPump\n\n## Drawing\n{"type":"x"}';
    expect(parse(`---\nexcalidraw-plugin: parsed\n---\n${drawing}`)).toMatchObject({ chunks: ['Pump'], heading: null });
  });

  it('warns when a comment that is never closed hides the rest', () => {
    expect(parse('Shown 5%% more\n\n%% hidden')).toMatchObject({
      chunks: ['Shown 5%% more'],
      warnings: [expect.stringContaining('hidden')],
    });
  });

  it('keeps a bounded number of names, and says so', () => {
    const note = parse(
      `[[${'茶'.repeat(200)}]] ${Array.from({ length: 10_001 }, (_, n) => `[[n${n}]] #t${n}`).join(' ')}`,
    );
    expect([note.links.length, note.tags.length, note.warnings.length]).toEqual([10_000, 500, 3]);
  });

  it.each(['[', '[[a', '[a](<', '`a``', '$a ', '<a b=', '<svg ', '>', '> ```\na\n', '😀茶'])(
    'is read whole when it is %j over and over',
    (unit) => {
      expect(names(`${unit.repeat(100_000 / unit.length)}\n\n[[end]]`)).toContain('end');
    },
  );

  it('gives storable, verbatim text, whatever its line ends', () => {
    const piece = fc.constantFrom(
      ...[
        '[[',
        ']]',
        '[a](',
        ')',
        '[[b]]',
        '#',
        '# ',
        '`',
        '```',
        '%%',
        '$',
        '\n',
        '\n\n',
        ' ',
        '---\n',
        'title: ',
        '|',
      ],
      ...[
        '%00',
        '%ED%A0',
        '&#0;',
        '\0',
        '\ud83d',
        '😀'.repeat(70),
        '茶。'.repeat(300),
        'word '.repeat(200),
        '> ',
        '- ',
      ],
    );
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 60, size: 'max' }), (pieces) => {
        const body = pieces.join('');
        const note = parse(body);
        const stored = body.toWellFormed().replaceAll('\0', '\uFFFD');
        expect(parse(`\uFEFF${body.replaceAll('\n', '\r\n')}`)).toEqual(note);
        expect(JSON.stringify(note)).not.toMatch(/\\u0000|\\ud[89a-f]/);
        for (const { quote } of note.links) expect(quote.length <= 200 && stored.includes(quote)).toBe(true);
        for (const chunk of note.chunks) {
          expect(chunk.split('\n\n').filter((part) => !stored.includes(part))).toEqual([]);
          expect(Buffer.byteLength(chunk)).toBeLessThanOrEqual(MAX_CHUNK_BYTES);
          expect(Buffer.byteLength(plainText(chunk))).toBeLessThanOrEqual(Buffer.byteLength(chunk));
        }
      }),
      { seed: 1, numRuns: 120 },
    );
  });
});

describe('plain text', () => {
  it.each([
    ['[[a/Tea]], [[Tea|a cup]] and [a pot](https://example.com/a_(b))', 'Tea, a cup and a pot'],
    ['See ![[p.png]] ![x](p.png) <b>this</b> at https://example.com/a now', 'See this at now'],
    ['# Title\n\n- **bold** *it* _em_ ==hi== ^id\n- 这是**重点**吗', '# Title\n\n- bold it em hi\n- 这是重点吗'],
    ['snake_case_name, 2 * 3 * 4, a < b > c and `**raw**`', 'snake_case_name, 2 * 3 * 4, a < b > c and **raw**'],
  ])('of %j is %j', (chunk, text) => {
    expect(plainText(chunk)).toBe(text);
  });
});

it.each(['brûlée', 'brûlée'.normalize('NFD'), 'чайник'])("cuts a link's quote between words such as %s", (word) => {
  for (let shift = 1; shift < 10; shift++) {
    const link = `[[${'x'.repeat(shift)}]]`;
    const [{ quote }] = parseNote({ key: 'a.md', body: `${word} `.repeat(50) + link + ` ${word}`.repeat(50) }).links;
    expect(new Set(quote.split(' '))).toEqual(new Set([word, link]));
  }
});
