import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** An HTTP server for the length of one test, which records its connections and requests. */
export async function loopbackServer(respond) {
  const seen = { connections: 0, requests: [] };
  const server = createServer(async (incoming, response) => {
    const request = {
      method: incoming.method,
      path: incoming.url,
      headers: incoming.headers,
      body: await text(incoming),
    };
    seen.requests.push(request);
    respond(response, request);
  });
  server.on('connection', () => seen.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const { port } = server.address();
  return Object.assign(seen, { port, url: `http://127.0.0.1:${port}` });
}
