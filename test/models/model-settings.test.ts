import { expect, test } from 'vitest';
import { isCloudModel, isReasoningModel, sameModel } from '../../models/model-names.ts';
import { ollamaUrl } from '../../models/ollama-host.ts';

test.each([
  [undefined, 'http://127.0.0.1:11434'],
  ['  ', 'http://127.0.0.1:11434'],
  [':8080', 'http://127.0.0.1:8080'],
  ['0.0.0.0', 'http://127.0.0.1:11434'],
  [' "box:1234" ', 'http://box:1234'],
  ['box/ollama/', 'http://box:11434/ollama'],
  ['http://box', 'http://box:80'],
  ['HTTPS://box/', 'https://box:443'],
  ['::1', 'http://[::1]:11434'],
  ['[::]:99', 'http://[::1]:99'],
])('OLLAMA_HOST=%j means %s', (setting, url) => {
  expect(ollamaUrl(setting)).toBe(url);
});

test.each(['ftp://box', 'box:port', 'box:70000', 'two words', 'http://me:hunter2@box', 'ollama.com', 'a:b:c'])(
  'OLLAMA_HOST=%j is refused without being repeated',
  (setting) => {
    expect(() => ollamaUrl(setting)).toThrow(
      expect.objectContaining({ kind: 'usage', message: expect.not.stringContaining(setting) }),
    );
  },
);

test('a cloud model is known by its tag', () => {
  const cloud = ['glm-4.6:cloud', 'gpt-oss:120b-cloud', 'Kimi:CLOUD '];
  expect([...cloud, 'cloud-notes:1b', 'soundcloud', 'cloud/llama3'].filter(isCloudModel)).toEqual(cloud);
});

test('a model that cannot stop thinking is known by its name, and a hybrid is not one', () => {
  const reasoning = [
    'gpt-oss:20b',
    'deepseek-r1',
    'qwq:32b',
    'qwen3:4b-thinking-2507-q4_K_M',
    'phi4-mini-reasoning',
    'magistral',
    'hf.co/someone/DeepSeek-R1-Distill-Qwen-7B-GGUF:Q4_K_M',
  ];
  const others = ['qwen3.5:0.8b', 'qwen3:8b', 'command-r7b', 'thinking/llama3', 'qwen3-no-think', 'deepseek-v3'];
  expect([...reasoning, ...others].filter((name) => isReasoningModel(name))).toEqual(reasoning);
});

test('a name without a tag means latest', () => {
  expect(sameModel('Llama3', 'llama3:latest')).toBe(true);
  expect(sameModel('box:5000/me/llama3', 'box:5000/me/llama3:latest')).toBe(true);
  expect(sameModel('llama3', 'llama3:8b')).toBe(false);
});
