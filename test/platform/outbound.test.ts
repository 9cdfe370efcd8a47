import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { request } from '../../platform/http/outbound.ts';
import { loopbackServer } from '../support/loopback-server.ts';

const LOOPBACK = [{ address: '127.0.0.1', family: 4 }];
const ask = (url, options = {}, network = undefined) =>
  request({ url, allowPrivate: true, signal: AbortSignal.timeout(5000), ...options }, network);
const hello = (response) => response.end('hello');
const redirect = (status, location) => (response) => response.writeHead(status, { location }).end('moved');
/** Follows a path such as /301/302 one status at a time. */
const hops = (response, { path }) => {
  const [, status, ...rest] = path.split('/');
  return status ? redirect(Number(status), `/${rest.join('/')}`)(response) : hello(response);
};

describe('addresses', () => {
  test.each(['127.0.0.1', 'localhost', '2130706433', '[::ffff:127.0.0.1]'])(
    'a loopback server named as %s is refused before any connection',
    async (host) => {
      const server = await loopbackServer(hello);
      await expect(ask(`http://${host}:${server.port}`, { allowPrivate: false })).rejects.toMatchObject({
        code: 'private_address',
        message: expect.stringContaining('NIGHTLOOM_ALLOW_PRIVATE_URLS'),
      });
      expect(server.connections).toBe(0);
    },
  );

  test('a name is looked up once, and the address that was checked is the one dialled', async () => {
    const server = await loopbackServer(hello);
    const network = { lookup: vi.fn(async () => LOOPBACK), isPublic: vi.fn(() => true) };
    const response = await ask(`http://feed.test:${server.port}`, { allowPrivate: false }, network);
    expect(response).toMatchObject({ status: 200, body: Buffer.from('hello'), movedPermanently: false });
    expect(network.lookup.mock.calls).toEqual([['feed.test']]);
    expect(network.isPublic.mock.calls).toEqual([['127.0.0.1']]);
  });

  test.each(['127.0.0.1', 'inner.test'])('a redirect to a refused address at %s is not followed', async (host) => {
    const inner = await loopbackServer(hello);
    const outer = await loopbackServer(redirect(302, `http://${host}:${inner.port}`));
    const network = { lookup: async () => LOOPBACK, isPublic: () => outer.connections === 0 };
    await expect(ask(outer.url, { allowPrivate: false }, network)).rejects.toMatchObject({ code: 'private_address' });
    expect([outer.connections, inner.connections]).toEqual([1, 0]);
  });

  test('only http and https are spoken, after a redirect too', async () => {
    const server = await loopbackServer((response) => redirect(302, `ftp://127.0.0.1:${server.port}`)(response));
    for (const url of ['not a url', 'data:,hello', server.url]) {
      await expect(ask(url)).rejects.toMatchObject({ code: 'bad_url', permanent: true });
    }
  });
});

describe('redirects', () => {
  test('five are followed and a sixth is not', async () => {
    const { url } = await loopbackServer(hops);
    expect(await ask(`${url}/301/302/303/307/308`)).toMatchObject({ url: `${url}/`, movedPermanently: false });
    await expect(ask(url + '/302'.repeat(6))).rejects.toMatchObject({ code: 'too_many_redirects' });
  });

  test('a move is permanent when every step is', async () => {
    const { url } = await loopbackServer(hops);
    expect(await ask(`${url}/301/308`)).toMatchObject({ status: 200, movedPermanently: true });
  });

  test('a POST keeps its body at 307 and is never turned into a GET', async () => {
    const server = await loopbackServer(hops);
    expect(await ask(`${server.url}/307/302`, { method: 'POST', body: 'tea' })).toMatchObject({ status: 302 });
    expect(server.requests.map(({ method, body }) => `${method} ${body}`)).toEqual(['POST tea', 'POST tea']);
  });

  test('credentials and signatures stay with the origin that they were meant for', async () => {
    const other = await loopbackServer(hello);
    const first = await loopbackServer((response, { path }) =>
      redirect(307, path === '/' ? '/b' : other.url)(response),
    );
    const headers = { Cookie: 'c', 'webhook-signature': 's', Accept: 'text/xml' };
    await ask(`http://mei:p%40ss@127.0.0.1:${first.port}`, { headers });
    expect(first.requests[1].headers).toMatchObject({ authorization: `Basic ${btoa('mei:p@ss')}`, cookie: 'c' });
    expect(Object.keys(other.requests[0].headers).sort()).toEqual(['accept', 'connection', 'host', 'user-agent']);
  });
});

describe('limits', () => {
  test('a body is measured after decompression, and may fill the limit exactly', async () => {
    const { url } = await loopbackServer((response) =>
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('a'.repeat(1000))),
    );
    expect((await ask(url, { maxBytes: 1000 })).body.toString()).toBe('a'.repeat(1000));
    await expect(ask(url, { maxBytes: 999 })).rejects.toMatchObject({ code: 'too_large' });
  });

  test('a body that never ends is given up at the limit', async () => {
    const { url } = await loopbackServer((response) => response.write('a'.repeat(1000)));
    await expect(ask(url, { maxBytes: 999 })).rejects.toMatchObject({ code: 'too_large' });
  });

  test('the signal ends a lookup, an answer and a body that hang', async () => {
    const server = await loopbackServer((response, { path }) => path === '/body' && response.write('a'));
    const network = { lookup: () => new Promise(() => {}), isPublic: () => true };
    for (const url of [`http://slow.test:${server.port}`, server.url, `${server.url}/body`]) {
      await expect(ask(url, { signal: AbortSignal.timeout(50) }, network)).rejects.toMatchObject({ code: 'timeout' });
    }
  });

  test('a cancelled request fails with the reason that it was given', async () => {
    const [controller, reason] = [new AbortController(), new Error('cancelled')];
    const { url } = await loopbackServer(() => controller.abort(reason));
    await expect(ask(url, { signal: controller.signal })).rejects.toBe(reason);
  });
});
