import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MAX_TITLE_CHARS } from '../../features/tags-titles/title-choice.ts';
import { titlePrompt } from '../../features/tags-titles/title-prompt.ts';
import { titleFrom } from '../../features/tags-titles/titles.ts';
import { answerFormat, readAnswer } from '../../models/answer.ts';
import { CONTEXT_TOKENS } from '../../models/prompt.ts';
import { defaultAnswer } from '../support/scripted-answers.ts';

const seeded = { seed: 1, numRuns: 200 };
const named = (key) => titleFrom({ key, heading: null });

describe('a title without the model', () => {
  test('a heading wins over the file name', () => {
    expect(titleFrom({ key: 'tea.md', heading: 'Oolong' })).toEqual({ title: 'Oolong', origin: 'heading' });
  });

  test.for(['Untitled 3', '未命名', '{{title}}', '<% tp.file.title %>', '---', ' '])(
    '"%s" is no heading',
    (heading) => {
      expect(titleFrom({ key: 'tea.md', heading })).toEqual({ title: 'tea', origin: 'file-name' });
    },
  );

  test.for([
    ['tea/Brewing oolong.md', 'Brewing oolong'],
    ['posts/paid-open-source.md', 'paid open source'],
    ['Diffie-Hellman.md', 'Diffie-Hellman'],
    ['费曼技巧.MD', '费曼技巧'],
    ['新闻笔记.md', '新闻笔记'],
    ['C++.md', 'C++'],
    ['S3.md', 'S3'],
    ['ed25519.md', 'ed25519'],
    ['CPSC340.md', 'CPSC340'],
    ['decade.md', 'decade'],
    ['Node.js', 'Node.js'],
    ['memories/favourite_editor', 'favourite editor'],
    ['202603021415 Spaced repetition.md', 'Spaced repetition'],
    ['Roadmap 0123456789abcdef0123456789abcdef.md', 'Roadmap'],
    ['2026-03-02-standup.md', '2026-03-02 standup'],
    ['daily/2026-03-02.md', '2026-03-02'],
    ['2026年3月2日.md', '2026年3月2日'],
    ['2026-W10.md', '2026-W10'],
  ])('%s is called %s', ([key, title]) => expect(named(key)).toEqual({ title, origin: 'file-name' }));

  test.for([
    'Untitled 3.md',
    'Untitled (copy).md',
    '未命名.md',
    '未命名 2.md',
    '新建文本文档.txt',
    'New Note.md',
    'tea/note-17.md',
    'tea/index.md',
    'note17',
    'n17',
    '42.md',
    '1772460900',
    '20260302141500.md',
    '2026-03-02T14:15:00Z',
    '2026-03-02 14.15.md',
    'd41d8cd.md',
    'mem_01ARZ3NDEKTSV4RRFFQ69G5FAV',
    'memory:8f14e45f',
    'folder/',
  ])('%s tells nothing', (key) => expect(named(key)).toBeUndefined());

  test('no UUID, hash or number is a title', () => {
    const id = fc.oneof(fc.uuid(), fc.ulid(), fc.stringMatching(/^[\da-f]{40}$/), fc.nat().map(String));
    const key = fc.tuple(fc.constantFrom('', 'tea/', 'note-', 'mem_'), id, fc.constantFrom('', '.md'));
    fc.assert(
      fc.property(key, (parts) => void expect(named(parts.join(''))).toBeUndefined()),
      seeded,
    );
  });
});

describe("the model's title", () => {
  const english = 'Oolong is a partly oxidised tea. Brew it in a small teapot for 3 minutes.';
  const chinese = '乌龙茶是半发酵茶。冲泡时用小茶壶，水温要高。';
  const read = (text, title) => readAnswer(titlePrompt, JSON.stringify({ title }), text);

  test.for([
    [english, 'Brewing Oolong Tea', 'Brewing Oolong Tea'],
    [english, '# Title: "Oolong\n**teas**".', 'Oolong teas'],
    [english, `Oolong tea: ${'a small teapot '.repeat(6)}`, 'Oolong tea'],
    [chinese, '《乌龙茶的冲泡》', '乌龙茶的冲泡'],
  ])('an answer is tidied: %#', ([text, answer, title]) => expect(read(text, answer)).toBe(title));

  test.for([
    [english, '', 'malformed'],
    [english, '3', 'malformed'],
    [english, 'oolong tea '.repeat(9), 'malformed'],
    [english, 'Roasting Coffee', 'ungrounded'],
    [english, 'Oolong tea in 5 minutes', 'ungrounded'],
    [english, 'It is', 'ungrounded'],
    [english, '乌龙茶', 'ungrounded'],
    [chinese, 'Oolong tea', 'ungrounded'],
    [chinese, '高水小龙', 'ungrounded'],
    ['A short note.', 'A short title for this note', 'ungrounded'],
    ['A note on data.', 'The note is data', 'ungrounded'],
  ])('for "%s", "%s" is %s', ([text, answer, code]) => {
    expect(() => read(text, answer)).toThrow(expect.objectContaining({ name: 'BadAnswer', code }));
  });

  test('any answer fails cleanly, or gives one short line that can be stored', () => {
    const unit = fc.constantFrom('tea ', 'oolong', '茶', ' ', '\n', '\0', '\ud83c', '"', '. ', '**', '#');
    let accepted = 0;
    const check = fc.property(fc.string({ unit, maxLength: 40, size: 'max' }), (answer) => {
      let title = '';
      try {
        title = read(answer, answer);
      } catch (error) {
        if (error.name === 'BadAnswer') return;
        throw error;
      }
      accepted++;
      expect(title).toMatch(/^[^\p{Cc}\p{Cs}]+$/u);
      expect(title).toBe(title.trim());
      expect(title.length).toBeLessThanOrEqual(MAX_TITLE_CHARS);
    });
    fc.assert(check, { ...seeded, numRuns: 500 });
    expect(accepted).toBeGreaterThan(20);
  });

  test.for([
    ['用 Docker Compose 部署服务。', true],
    ['The word 茶 means tea.', false],
    ['東京都庁の見学予約。', false],
  ])('whether %s gets its question in Chinese: %s', ([text, asked]) => {
    expect(titlePrompt.render(text).includes('中文标题')).toBe(asked);
  });

  test('any request fits the context at one token for each byte', () => {
    const check = fc.property(fc.string({ unit: 'binary', maxLength: 8 }), fc.nat(20_000), (part, times) => {
      const request = titlePrompt.system + titlePrompt.render(part.repeat(times));
      expect(Buffer.byteLength(request) + titlePrompt.maxAnswerTokens + 100).toBeLessThan(CONTEXT_TOKENS);
    });
    fc.assert(check, { ...seeded, numRuns: 50 });
  });

  test.for([
    [english, 'Oolong is a partly oxidised'],
    [chinese, '乌龙茶是半发酵茶'],
    ['- [ ] 2026: **call** [[people/Mei|Mei]]', 'call Mei'],
  ])('the scripted model titles %s', ([text, title]) => {
    const answer = defaultAnswer(answerFormat(titlePrompt), titlePrompt.render(text));
    expect(readAnswer(titlePrompt, JSON.stringify(answer), text)).toBe(title);
  });
});
