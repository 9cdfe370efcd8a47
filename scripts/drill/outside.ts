import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { rssOf } from '../../test/support/feeds.ts';

/** Of this many messages or charges, the first takes effect and its answer is lost. */
const LOSES_ONE_IN = 3;

/** The world that Nightloom talks to: a webhook, a payment system that knows a charge by its key, and feeds. */
export async function startOutside() {
  const delivered = [];
  const charged = [];
  const feeds: Record<string, string[]> = {};

  /** False when the answer is to be lost. */
  function receive(list, request) {
    const isNew = !list.some(({ id }) => id === request.id);
    list.push(request);
    return !isNew || new Set(list.map(({ id }) => id)).size % LOSES_ONE_IN !== 1;
  }

  async function answer(incoming) {
    const [, route, user] = incoming.url.split('/');
    if (route === 'feed') return rssOf((feeds[user] ?? []).map((words) => ({ guid: words, description: words })));
    const { data } = JSON.parse(await text(incoming));
    if (route === 'hook') {
      return receive(delivered, { id: incoming.headers['webhook-id'], user: data.user, text: data.text }) && 'ok';
    }
    const charge = { id: incoming.headers['idempotency-key'], user: data.user };
    return receive(charged, charge) && JSON.stringify({ status: 'paid' });
  }

  const server = createServer(async (incoming, response) => {
    const body = await answer(incoming).catch(() => false);
    if (body) response.end(body);
    else response.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    ...{ delivered, charged, feeds },
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
