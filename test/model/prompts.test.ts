import { expect, test } from 'vitest';
import { askPrompt } from '../../features/ask/prompt.ts';
import { draftPrompt, verdictPrompt } from '../../features/blog/prompts.ts';
import { dedupePrompt } from '../../features/dedupe/prompt.ts';
import { translationPrompt } from '../../features/digests/reading/translation-prompt.ts';
import { dailyReviewPrompt, weeklyReviewPrompt } from '../../features/digests/review-prompt.ts';
import { rollUpPrompt, summaryPrompt } from '../../features/digests/summary-prompt.ts';
import { entityPrompt } from '../../features/entities/job.ts';
import { reconcilePrompt } from '../../features/facts/prompt.ts';
import { namesPrompt, relationsPrompt } from '../../features/graph/extraction/prompt.ts';
import { readChunk } from '../../features/graph/extraction/reading.ts';
import { conversationPrompt } from '../../features/memory/conversations/prompt.ts';
import { autotagPrompt } from '../../features/tags-titles/autotag-prompt.ts';
import { titlePrompt } from '../../features/tags-titles/title-prompt.ts';
import { ask } from './ask.ts';

// These show that each prompt works at all, on the easiest of inputs. `npm run eval` measures how well.

test('where a colleague works and lives is confirmed, and quoted from the Markdown', async (context) => {
  const chunk = '**[[Ada Okafor]]** works at Northwind and lives in Leeds.';
  const { relations } = await ask(relationsPrompt, readChunk(chunk).claims, context);
  expect(relations).toEqual([
    { source: 'ada okafor', relation: 'works_at', target: 'northwind', quote: chunk },
    { source: 'ada okafor', relation: 'lives_in', target: 'leeds', quote: chunk },
  ]);
});

test('a name is found in a language for which there are no rules', async (context) => {
  const { entities } = await ask(namesPrompt, namesPrompt.sample, context);
  expect(entities.map(({ label }) => label)).toContain('Marie Curie');
});

test("a keyword names the note's topic", async (context) => {
  expect((await ask(autotagPrompt, autotagPrompt.sample, context)).join()).toMatch(/oolong/i);
});

test("a title names the note's topic", async (context) => {
  expect(await ask(titlePrompt, titlePrompt.sample, context)).toMatch(/oolong/i);
});

test('a reworded fact is the same, and another fact is not', async (context) => {
  expect(await ask(dedupePrompt, dedupePrompt.sample, context)).toBe(true);
  expect(await ask(dedupePrompt, [dedupePrompt.sample[0], 'The cat sleeps on the sofa.'], context)).toBe(false);
});

test('a new time replaces the old one, and another subject does not', async (context) => {
  expect(await ask(reconcilePrompt, reconcilePrompt.sample, context)).toBe(true);
  expect(await ask(reconcilePrompt, ['My mother likes orchids.', 'My father likes roses.'], context)).toBe(false);
});

test("an entity's summary says what its sentences do", async (context) => {
  const texts = ['Ada Okafor leads the billing team at Northwind.', 'Ada Okafor plays the cello on Sundays.'];
  const sources = texts.map((text, place) => ({ label: 'Ada Okafor', text, noteIds: [place] }));
  const { statements } = await ask(entityPrompt, { sources, language: null }, context);
  expect(statements.map(({ text }) => text).join()).toMatch(/billing|cello/);
});

test('a question is answered from the quote that says it', async (context) => {
  const { statements } = await ask(askPrompt, askPrompt.sample, context);
  expect(statements).toEqual([{ text: expect.stringContaining('9:15'), quotes: [1] }]);
});

test('an explanation is worth a post, and small talk is not', async (context) => {
  expect(await ask(verdictPrompt, verdictPrompt.sample, context)).toMatchObject({ worth: true });
  const smallTalk = { label: 'Thanks, good night!', content: 'Good night!' };
  expect(await ask(verdictPrompt, smallTalk, context)).toMatchObject({ worth: false });
});

test('a Chinese sentence is put into English', async (context) => {
  expect(await ask(translationPrompt, translationPrompt.sample, context)).toEqual([
    expect.stringMatching(/^[\w ']*\bcat\b[\w ']*\.?$/i),
  ]);
});

const DIGESTS = [
  { prompt: dailyReviewPrompt, label: 'Tea', text: 'Brewed oolong in the clay teapot.', word: /oolong/i },
  { prompt: weeklyReviewPrompt, label: 'Bicycle', text: 'Replaced the worn chain of the bicycle.', word: /chain/i },
  { prompt: summaryPrompt, label: 'Garden', text: 'Planted tomatoes in the greenhouse.', word: /tomatoes/i },
  { prompt: rollUpPrompt, label: '2026-03-02', text: 'Replaced the worn chain of the bicycle.', word: /chain/i },
  { prompt: conversationPrompt, label: 'user', text: 'My sister Clara flies to Lisbon on 3 May.', word: /Lisbon/ },
  {
    prompt: draftPrompt,
    label: verdictPrompt.sample.label,
    text: verdictPrompt.sample.content,
    word: /tannins|bitter/i,
  },
];

for (const { prompt, label, text, word } of DIGESTS) {
  test(`the ${prompt.name} prompt makes a point of "${text}" and cites it`, async (context) => {
    const { statements } = await ask(prompt, { sources: [{ label, text, noteIds: [7] }], language: null }, context);
    expect(statements).toContainEqual({ section: 'points', text: expect.stringMatching(word), noteIds: [7] });
  });
}
