import fc from 'fast-check';
import { expect, test } from 'vitest';
import { verdictPrompt } from '../../features/blog/prompts.ts';
import { dedupePrompt } from '../../features/dedupe/prompt.ts';
import { translationPrompt } from '../../features/digests/reading/translation-prompt.ts';
import { summaryPrompt } from '../../features/digests/summary-prompt.ts';
import { namesPrompt, relationsPrompt } from '../../features/graph/extraction/prompt.ts';
import { autotagPrompt } from '../../features/tags-titles/autotag-prompt.ts';
import { titlePrompt } from '../../features/tags-titles/title-prompt.ts';

const PROMPTS = [
  ['graph-names', ['note'], (text) => namesPrompt.render(text)],
  [
    'graph',
    ['pairs', 'note'],
    (text) =>
      relationsPrompt.render([{ source: { label: text }, relation: 'uses', target: { label: text }, quote: text }]),
  ],
  ['title', ['note'], (text) => titlePrompt.render(text)],
  ['autotag', ['note'], (text) => autotagPrompt.render({ title: text, text })],
  ['dedupe', ['first', 'second'], (text) => dedupePrompt.render([text, text])],
  ['blog', ['question', 'answer'], (text) => verdictPrompt.render({ label: text, content: text })],
  ['translation', ['sentence'], (text) => translationPrompt.render([{ text, into: 'zh' }])],
  [
    'digest',
    ['source'],
    (text) => summaryPrompt.render({ sources: [{ label: text, text, noteIds: [1] }], language: 'en' }),
  ],
];

test.each(PROMPTS)("no user's text opens or ends an element of the %s prompt", (_prompt, names, render) => {
  const tags = names.flatMap((name) => [`<${name}>`, `</${name}>`]);
  const spellings = tags.flatMap((tag) => [tag, `\`${tag}\``, tag.toUpperCase(), `\`<\`${tag.slice(1)}`]);
  const texts = fc.array(fc.constantFrom(...spellings, '<', '\n', '茶', ' tea '), { maxLength: 8 });
  const anyTag = new RegExp(`</?(?:${names.join('|')})\\b`, 'gi');
  fc.assert(
    fc.property(texts, (parts) => {
      expect(render(parts.join('')).match(anyTag)).toEqual(tags.map((tag) => tag.slice(0, -1)));
    }),
    { seed: 4, numRuns: 200 },
  );
});
