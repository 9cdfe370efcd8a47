import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { allSteps } from '../../activities/job.ts';
import { namesPrompt } from '../../features/graph/extraction/prompt.ts';
import { graphifyPrompt } from '../../features/graph/graphify/prompt.ts';
import { titlePrompt } from '../../features/tags-titles/title-prompt.ts';
import { questionOf } from '../../models/answer.ts';
import { connectOllama } from '../../models/ollama.ts';
import { loadJobs } from '../../workers/jobs.ts';
import { readSettings } from '../../workers/settings.ts';

const keysOf = ({ properties = {}, items }: any): string[] => [
  ...Object.entries(properties).flatMap(([key, part]) => [key, ...keysOf(part)]),
  ...(items ? keysOf(items) : []),
];

test('every prompt shows each key of its answer to a model that ignores `format`', async () => {
  const prompts = (await loadJobs(readSettings({}))).flatMap(allSteps).flatMap((step) => step.prompts ?? []);
  expect(prompts.length).toBeGreaterThan(5);
  for (const prompt of [...prompts, graphifyPrompt]) {
    const { system, prompt: question, format } = questionOf(prompt, prompt.sample);
    for (const key of keysOf(format))
      expect(system + question, prompt.name).toMatch(new RegExp(`"${key}":|^${key}$`, 'm'));
  }
});

test('the shape is blank, and is not shown twice', () => {
  expect(questionOf(titlePrompt, 'Tea.').system).toMatch(/\n\{"title":""\}$/);
  expect(questionOf(namesPrompt, 'Tea.').system).toBe(namesPrompt.system);
});

test("an embedding's context is not left to Ollama", async () => {
  const bodies: unknown[] = [];
  const server = createServer(async (request, response) => {
    bodies.push(await json(request));
    response.end(JSON.stringify({ embeddings: [[1, 0]] }));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const ollama = connectOllama(`http://127.0.0.1:${(server.address() as any).port}`);
  await ollama.embed('embedder', ['Tea.'], new AbortController().signal);
  expect(bodies).toMatchObject([{ options: { num_ctx: 4096 } }]);
});
