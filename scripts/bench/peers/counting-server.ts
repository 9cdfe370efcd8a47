import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as bodyOf } from 'node:stream/consumers';
import { startScriptedOllama } from '../../../test/support/scripted-ollama.ts';

const MOST_NAMES = 8;

/** What the model finds for a peer: the ends of each "A uses B", then other capitalised words, related two by two. */
function factsOf(passage: string) {
  const pairs = [...passage.matchAll(/\b([A-Z][a-z]+) uses ([A-Z][a-z]+)\b/g)].map((match) => match.slice(1));
  const others = passage.match(/(?<=[a-z,] )[A-Z][a-z]{3,}\b/g) ?? [];
  const names = [...new Set([...pairs.flat(), ...others])].slice(0, MOST_NAMES);
  return { names, pairs: names.flatMap((name, n) => (n % 2 === 1 ? [[names[n - 1], name]] : [])) };
}

function forLightrag(passage: string): string {
  const { names, pairs } = factsOf(passage);
  // Descriptions are as short as can be, and the same everywhere, so that LightRAG has none to summarise.
  const records = [
    ...names.map((name) => ['entity', name, 'Concept', 'A name.']),
    ...pairs.map((pair) => ['relation', ...pair, 'uses', 'One uses the other.']),
  ];
  return [...records.map((fields) => fields.join('<|#|>')), '<|COMPLETE|>'].join('\n');
}

function forGraphify(documents: string[][]): string {
  const [nodes, edges] = [[], []];
  for (const [, source_file, passage] of documents) {
    const { names, pairs } = factsOf(passage);
    const stem = source_file.replace(/\.md$/, '');
    const id = (name) => `${stem}_${name}`.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '_');
    const edge = (source, target) => ({ source, target, relation: 'references', confidence: 'EXTRACTED', source_file });
    nodes.push({ id: id('document'), label: stem, file_type: 'document', source_file });
    nodes.push(...names.map((name) => ({ id: id(name), label: name, file_type: 'concept', source_file })));
    edges.push(...names.map((name) => edge(id('document'), id(name))), ...pairs.map(([a, b]) => edge(id(a), id(b))));
  }
  return JSON.stringify({ nodes, edges, hyperedges: [] });
}

function chatAnswer(question: string): [kind: string, answer: string] {
  const documents = [...question.matchAll(/<untrusted_source path="([^"]+)"[^>]*>(.*?)<\/untrusted_source>/gs)];
  if (documents.length > 0) return ['extraction', forGraphify(documents)];
  const passage = /---Input Text---\n```\n(.*)\n```\s+---Output---/s.exec(question)?.[1];
  if (passage !== undefined) return ['extraction', forLightrag(passage)];
  if (question.includes('Based on the last extraction task')) return ['second look', forLightrag('')];
  if (question.includes('Description List:')) return ['summary', 'A name.'];
  return ['unknown', ''];
}

/** One Ollama for Nightloom and its peers. It answers each in its own format, and counts all prompts in one way. */
export async function startCountingServer(countTokens: (text: string) => number) {
  const ollama = await startScriptedOllama();
  const calls: { kind: string; tokens: number }[] = [];
  const record = (kind, texts) => calls.push({ kind, tokens: texts.reduce((sum, text) => sum + countTokens(text), 0) });

  async function reply({ url, method }, body: string): Promise<[status: number, body: string]> {
    if (url === '/api/chat') {
      const { model, messages } = JSON.parse(body);
      const texts = messages.map(({ content }) => content);
      const [kind, content] = chatAnswer(texts.at(-1));
      record(kind, texts);
      const counts = { prompt_eval_count: calls.at(-1).tokens, eval_count: countTokens(content) };
      const message = { role: 'assistant', content };
      return [200, JSON.stringify({ model, message, done: true, done_reason: 'stop', ...counts })];
    }
    if (url === '/api/generate') {
      const { system = '', prompt } = JSON.parse(body);
      record('extraction', [system, prompt]);
    }
    const response = await fetch(ollama.url + url, { method, body: body || undefined });
    return [response.status, await response.text()];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await reply(request as any, await bodyOf(request)).catch((error) => [500, String(error)]);
    response.writeHead(status as number, { 'content-type': 'application/json' }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** The calls since this was last asked. */
    takeCalls() {
      if (calls.some(({ kind }) => kind === 'unknown')) throw new Error('A prompt came that has no scripted answer.');
      return calls.splice(0);
    },
    async close() {
      server.close();
      server.closeAllConnections();
      await ollama.close();
    },
  };
}
