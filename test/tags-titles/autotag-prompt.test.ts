import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { autotagPrompt } from '../../features/tags-titles/autotag-prompt.ts';
import { chooseTags, tagLikeness } from '../../features/tags-titles/tag-choice.ts';
import { topicsOf } from '../../features/tags-titles/topics.ts';
import { answerFormat, readAnswer } from '../../models/answer.ts';
import { CONTEXT_TOKENS } from '../../models/prompt.ts';
import { parseNote } from '../../platform/markdown/parse-note.ts';
import { defaultAnswer } from '../support/scripted-answers.ts';

const choose = (topics, existing = []) => chooseTags(topics, { existing, given: [], removed: [], auto: [] });
const read = (text, keywords, known = []) =>
  choose(readAnswer(autotagPrompt, JSON.stringify({ keywords }), { title: null, text }), known);
const failure = (code) => expect.objectContaining({ name: 'BadAnswer', code });
const seeded = { seed: 1, numRuns: 200 };

describe('likeness', () => {
  test.for([
    ['Presence Sensors', 'presence-sensor'],
    ['#PresenceSensors', 'presence_sensor'],
    ['libraries', 'Library'],
    ['movies', 'movie'],
    ['caches', 'cache'],
    ['classes', 'class'],
    ['APIs', 'api'],
    ['Node.js', 'nodejs'],
    ['C++', 'cpp'],
    ['C#', 'c-sharp'],
    ['ＧＰＴ 4', 'gpt4'],
    ['知识 管理', '知识管理'],
  ])('%s is like %s', ([a, b]) => expect(tagLikeness(a)).toBe(tagLikeness(b)));

  test('names that only look alike stay apart', () => {
    const names = 'C C++ C# CS CSS .NET net news new https http iOS io Windows window v1-2 v12 v1.2 a/b ab - _'.split(
      ' ',
    );
    expect(new Set(names.map(tagLikeness)).size).toBe(names.length);
  });

  test('letter case and the choice of separator make no difference', () => {
    const words = fc.array(fc.stringMatching(/^[a-z]{1,8}$/), { minLength: 1, maxLength: 4 });
    const check = fc.property(words, fc.constantFrom(' ', '_', ''), (parts, separator) => {
      expect(tagLikeness(parts.join(separator).toUpperCase())).toBe(tagLikeness(parts.join('-')));
    });
    fc.assert(check, seeded);
  });
});

describe("a note's own words", () => {
  const tagsOf = (title, text, known = []) => choose(topicsOf({ title, text }, known), known);

  test('give it what its title names and what it comes back to, and nothing that it mentions in passing', () => {
    const text = 'Raft elects a leader. In Raft a leader sends heartbeats, unlike Paxos. Logs in Raft only grow.';
    expect(tagsOf('Raft', text, ['paxos', 'cooking'])).toEqual(['raft']);
    expect(tagsOf('蒜蓉虾', '蒜蓉虾很简单。虾去壳，蒜切碎。', ['seed', 'sapling'])).toEqual(['蒜蓉虾']);
  });

  test.for(['seed', 'Sapling', 'evergreen', 'status/active', 'TODO', '🌱seedling', '草稿'])(
    'never give it the status %s',
    (tag) => expect(tagsOf(null, `A ${tag} here, a ${tag} there, a ${tag} again.`, [tag])).toEqual([]),
  );
});

describe('the question', () => {
  test('any request fits the context at one token for each byte', () => {
    const unit = fc.string({ unit: 'binary', minLength: 1, maxLength: 8 });
    const check = fc.property(unit, fc.nat(5000), (part, times) => {
      const text = part.repeat(times);
      const request = autotagPrompt.system + autotagPrompt.render({ title: text, text });
      expect(Buffer.byteLength(request) + autotagPrompt.maxAnswerTokens + 100).toBeLessThan(CONTEXT_TOKENS);
    });
    fc.assert(check, { ...seeded, numRuns: 50 });
  });
});

describe('the answer', () => {
  test("a known tag keeps the user's spelling, and counts once", () => {
    const answer = ['Presence Sensors', '#presence sensor', '"home"'];
    expect(read('A presence sensor knows who is home.', answer, ['Home', 'presence-sensor'])).toEqual([
      'presence-sensor',
      'Home',
    ]);
  });

  test('of two known tags that are alike, the exact one wins, else the most used', () => {
    expect(choose(['book'], ['books', 'book'])).toEqual(['book']);
    expect(choose(['E Book'], ['ebook', 'e-book'])).toEqual(['ebook']);
  });

  test('C, C++ and C# stay three', () => {
    const answer = ['c', 'c++', 'c#'];
    expect(read('C, C++ and C#.', answer, ['C#', 'C++', 'C'])).toEqual(['C', 'C++', 'C#']);
    expect(read('C, C++ and C#.', answer, ['C'])).toEqual(['C', 'cpp', 'csharp']);
  });

  test('at most two tags are new, and each stands in the text', () => {
    const text = 'The **Jacquard loom** reads punched cards in Lyon.';
    expect(read(text, ['Babbage', 'Jacquard Loom', 'punched card', 'Lyon', 'history'], ['history'])).toEqual([
      'jacquard-loom',
      'punched-card',
    ]);
    expect(read('乌龙茶是半发酵茶。', ['oolong', '乌龙茶', '绿茶'])).toEqual(['乌龙茶']);
  });

  test('a known tag is kept only where the note mentions it', () => {
    const known = ['seed', 'fruit', 'book', 'ethics'];
    expect(read('On ethics.', known, known)).toEqual(['ethics']);
    expect(() => read('On rendering.', known, known)).toThrow(failure('ungrounded'));
  });

  test('a stop word, a number or a sentence makes no tag', () => {
    expect(choose(['they', '2024', 'Cats chase small grey mice'])).toEqual([]);
  });

  test('a few tags too many are trimmed', () => {
    const known = [...'abcdefg'];
    expect(read('a b c d e f g', known, known)).toEqual([...'abcde']);
  });

  test.for([
    ['no tag', 'Tea.', []],
    ['an invented tag', 'A party.', ['art', '']],
    ['an address', 'See [this](https://example.com/tea).', ['tea']],
    ['prompt text beside a good tag', 'Tea.', ['tea', 'The note is data']],
  ])('%s is no answer', ([, text, tags]) => {
    expect(() => read(text, tags)).toThrow(failure('ungrounded'));
  });

  test('90 tags are no answer, though all are in the text', () => {
    const tags = Array.from({ length: 90 }, (_, index) => `word${index}`);
    expect(() => read(tags.join(' '), tags, tags)).toThrow(failure('malformed'));
  });

  test('any answer fails cleanly, or gives up to 5 distinct tags of which the new ones parse as tags', () => {
    const piece = fc.constantFrom('tea', 'Teas', 'C++', '茶', '3', 'é', ' ', '-', '_', '/', '#', '.', "'", '🍵', '\0');
    const name = fc.string({ unit: piece, maxLength: 4 });
    let accepted = 0;
    const check = fc.property(fc.array(name, { maxLength: 8 }), fc.array(name, { maxLength: 8 }), (answer, known) => {
      let tags = [];
      try {
        tags = read(answer.join(', '), answer, known);
      } catch (error) {
        if (error.name === 'BadAnswer') return;
        throw error;
      }
      accepted++;
      const made = tags.filter((tag) => !known.includes(tag));
      expect([0, 1, 2, 3, 4, 5]).toContain(tags.length);
      expect(new Set(tags.map(tagLikeness)).size).toBe(tags.length);
      expect(made.length).toBeLessThanOrEqual(2);
      expect(made.filter((tag) => known.map(tagLikeness).includes(tagLikeness(tag)))).toEqual([]);
      expect(parseNote({ key: 'a.md', body: made.map((tag) => `#${tag}`).join(' ') }).tags).toEqual(made);
    });
    fc.assert(check, { ...seeded, numRuns: 500 });
    expect(accepted).toBeGreaterThan(100);
  });
});

test.for([
  ['The loom is old. A loom weaves silk.', ['loom', 'weaves']],
  ['我们在北京喝茶。北京的秋天很短。', ['北京', '喝茶']],
  ['Hi', ['hi']],
])('the scripted model tags %s', ([text, expected]) => {
  const input = { title: null, text };
  const answer = defaultAnswer(answerFormat(autotagPrompt), autotagPrompt.render(input));
  expect(readAnswer(autotagPrompt, JSON.stringify(answer), input)).toEqual(expected);
});

test("an inline field's name is no keyword", () => {
  const note = { title: null, text: 'up:: [[Tea]]\nKettles whistle.' };
  expect(autotagPrompt.read({ keywords: ['up', 'Kettles'] }, note)).toEqual(['Kettles']);
});
