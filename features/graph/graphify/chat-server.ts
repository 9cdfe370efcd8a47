import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import type { Fragment } from './fragments.ts';

export interface Question {
  /** The name of the file that it is about. */
  document: string;
  system: string;
  message: string;
}

/** Without a fragment the call is refused, and graphify goes on to its next document. */
export type Answerer = (question: Question) => Promise<Fragment | undefined>;

const message = z.object({ content: z.string() });
const chat = z.object({ messages: z.tuple([message, message]) });

/** Small models garble paths and reuse ids, by which graphify would credit one document with another's nodes. */
function attributed({ nodes, edges }: Fragment, source_file: string) {
  const own = (id: string) => `${source_file.replace(/\.md$/, '')}_${id}`;
  return {
    nodes: nodes.map(({ id, label }) => ({ id: own(id), label, file_type: 'concept', source_file })),
    edges: edges.map(({ source, target, relation }) => ({
      source: own(source),
      target: own(target),
      relation,
      source_file,
    })),
  };
}

/** All that graphify sees of Ollama: `/api/chat` on loopback, for whoever has this run's key. */
export async function startChatServer(answer: Answerer) {
  const key = randomUUID();

  async function reply(request: IncomingMessage): Promise<[status: number, body: object]> {
    if (request.headers.authorization !== `Bearer ${key}`) return [401, { error: 'unauthorized' }];
    if (request.url !== '/api/chat') return [404, { error: 'no such page' }];
    const [system, user] = chat.parse(await json(request)).messages;
    const document = /<untrusted_source path="([^"]+)"/.exec(user.content)?.[1];
    const fragment = document && (await answer({ document, system: system.content, message: user.content }));
    if (!fragment) return [503, { error: 'not answered' }];
    const content = JSON.stringify(attributed(fragment, document));
    return [200, { message: { role: 'assistant', content }, done: true, done_reason: 'stop' }];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await reply(request).catch(() => [400, { error: 'bad request' }] as const);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    key,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
