import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { Webhook } from 'standardwebhooks';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { desktopNotifier } from '../../features/notifications/channels/desktop.ts';
import { DeliveryError } from '../../features/notifications/channels/notifier.ts';
import { telegramNotifier } from '../../features/notifications/channels/telegram.ts';
import { isWebhookSecret, webhookNotifier } from '../../features/notifications/channels/webhook.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { newWebhookSecret } from '../support/webhook-secret.ts';

const message = {
  id: 'msg_1',
  level: 'info',
  text: 'HUSH 茶',
  createdAt: new Date('2026-03-02T10:00:00Z'),
  user: 'mei',
  job: 'daily-review',
};
const send = (notifier, changes = {}, part = 0) =>
  notifier.send({ ...message, ...changes }, part, AbortSignal.timeout(5000));

/** Every text, path and token in these tests holds HUSH, which no error may repeat. */
async function failure(notifier) {
  const error = await send(notifier).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(DeliveryError);
  expect(inspect(error)).not.toContain('HUSH');
  return error;
}

describe('webhook', () => {
  const secret = newWebhookSecret();
  const hook = ({ url }, changes = {}) =>
    webhookNotifier({ url: `${url}/HUSH`, secret, allowPrivate: true, ...changes });

  test('every attempt at an old message verifies, under the same id', async () => {
    const server = await loopbackServer((response) => response.writeHead(204).end());
    await send(hook(server), { data: { notes: 3 } });
    await send(hook(server), { data: { notes: 3 } });
    expect(server.requests.map(({ headers }) => headers['webhook-id'])).toEqual(['msg_1', 'msg_1']);
    for (const { body, headers } of server.requests) {
      expect(new Webhook(secret).verify(body, headers)).toEqual({
        type: 'notification.created',
        timestamp: '2026-03-02T10:00:00.000Z',
        data: { id: 'msg_1', level: 'info', text: 'HUSH 茶', user: 'mei', job: 'daily-review', details: { notes: 3 } },
      });
    }
  });

  test('a success counts even if its body never ends', async () => {
    const server = await loopbackServer((response) => response.write('thanks'));
    await expect(send(hook(server))).resolves.toBeUndefined();
  });

  test.each([
    [429, { 'retry-after': '7' }, { permanent: false, retryAfterMs: 7000 }],
    [503, {}, { permanent: false, retryAfterMs: undefined }],
    [410, {}, { permanent: true }],
    [302, { location: '/login' }, { permanent: true }],
  ])('status %i with %j fails as %j', async (status, headers, expected) => {
    const server = await loopbackServer((response, { body }) => response.writeHead(status, headers).end(body));
    expect(await failure(hook(server))).toMatchObject({ code: `http_${status}`, ...expected });
  });

  test('a dropped connection is worth another try, but a private address or a bad secret is not', async () => {
    const server = await loopbackServer((response) => response.destroy());
    expect(await failure(hook(server))).toMatchObject({ code: 'unreachable', permanent: false });
    expect(await failure(hook(server, { allowPrivate: false }))).toMatchObject({
      code: 'private_address',
      permanent: true,
    });
    expect(await failure(hook(server, { secret: 'HUSH' }))).toMatchObject({ code: 'bad_secret', permanent: true });
    expect(server.connections).toBe(1);
  });

  test('a secret needs its prefix, clean base64 and enough bytes', () => {
    expect([secret, secret.slice(6), `${secret}!`, 'whsec_YWJj', ''].filter(isWebhookSecret)).toEqual([secret]);
  });
});

describe('Telegram', () => {
  const bot = ({ url }, botToken = '1:HUSH') => telegramNotifier({ botToken, chatId: '42', apiUrl: `${url}/` });

  test('any part of a long text can be sent on its own, as plain text', async () => {
    const server = await loopbackServer((response) => response.end('{"ok":true}'));
    const second = '<b>*tea*</b> '.repeat(200);
    const text = `${'茶'.repeat(3000)}\n\n${second}`;
    expect(bot(server).parts({ ...message, text })).toBe(2);
    await send(bot(server), { text }, 1);
    expect(server.requests.map(({ path, body }) => [path, JSON.parse(body)])).toEqual([
      ['/bot1:HUSH/sendMessage', { chat_id: '42', text: second, link_preview_options: { is_disabled: true } }],
    ]);
  });

  test.each([
    [429, '{"ok":false,"parameters":{"retry_after":31}}', { permanent: false, retryAfterMs: 31_000 }],
    [403, '{"ok":false,"description":"HUSH"}', { code: 'http_403', permanent: true }],
    [502, '<html>', { code: 'http_502', permanent: false }],
    [200, '<html>', { code: 'bad_answer', permanent: false }],
  ])('status %i with %s fails as %j', async (status, body, expected) => {
    const server = await loopbackServer((response) => response.writeHead(status).end(body));
    expect(await failure(bot(server))).toMatchObject(expected);
  });

  test('a token that would change the path is not sent', async () => {
    const server = await loopbackServer((response) => response.end('{"ok":true}'));
    expect(await failure(bot(server, '1:HUSH/../x?'))).toMatchObject({ code: 'bad_token', permanent: true });
    expect(server.connections).toBe(0);
  });
});

describe('desktop', () => {
  /** Makes `program` the only one on the PATH, and returns a reader of the arguments that it got. */
  function standIn(program, exitStatus = 0) {
    const folder = mkdtempSync(join(tmpdir(), 'nightloom-desktop-'));
    const path = join(folder, program);
    writeFileSync(path, `#!/bin/sh\nprintf '%s\\0' "$@" > "$0.args"\nexit ${exitStatus}\n`, { mode: 0o755 });
    vi.stubEnv('PATH', folder);
    onTestFinished(() => {
      vi.unstubAllEnvs();
      rmSync(folder, { recursive: true });
    });
    return () => readFileSync(`${path}.args`, 'utf8').split('\0').slice(0, -1);
  }

  test('notify-send gets the text as neither an option nor markup', async () => {
    const args = standIn('notify-send');
    await send(desktopNotifier('linux'), { text: '--help <b>&\0 \\074 $HOME' });
    expect(args().slice(-3)).toEqual(['--', 'Nightloom: daily-review', '--help &lt;b&gt;&amp; \\\\074 $HOME']);
  });

  test('osascript gets the text as an argument and never as script', async () => {
    const args = standIn('osascript');
    await send(desktopNotifier('darwin'), { text: '-e "HUSH"' });
    expect(args().slice(-3)).toEqual(['--', 'Nightloom: daily-review', '-e "HUSH"']);
    expect(args().slice(0, -1).join()).not.toContain('HUSH');
  });

  test('a long text is shortened to a banner', async () => {
    const args = standIn('notify-send');
    await send(desktopNotifier('linux'), { text: '🍵'.repeat(200_000) });
    expect(args().at(-1)).toBe(`${'🍵'.repeat(250)}…`);
  });

  test('a program that fails is worth another try, but a missing one is not', async () => {
    standIn('notify-send', 1);
    expect(await failure(desktopNotifier('linux'))).toMatchObject({ code: 'desktop_failed', permanent: false });
    expect(await failure(desktopNotifier('darwin'))).toMatchObject({ code: 'not_installed', permanent: true });
  });
});
