import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { listSetAside } from '../../activities/store/failures.ts';
import { notificationDelivery } from '../../features/notifications/job.ts';
import { notificationRoutes } from '../../features/notifications/routes.ts';
import { notify } from '../../features/notifications/store.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { sql } from '../../platform/db/database.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { privateServers, startNightloom } from '../support/nightloom.ts';
import { tempFolder, until } from '../support/servers.ts';
import { newWebhookSecret } from '../support/webhook-secret.ts';

const SECRET = newWebhookSecret();
const BOT_TOKEN = '12345:HUSH-token';
/** With this, only a request tries again. */
const SLOW_RETRIES = { NIGHTLOOM_RETRY_DELAY: '1h' };

async function start(env = {}, on?) {
  const app = await startNightloom({
    on,
    env: { NIGHTLOOM_ALLOW_PRIVATE_URLS: 'true', ...env },
    jobs: [notificationDelivery],
    routes: [notificationRoutes],
  });
  const notice = (user, text, more) => ({ user, key: text, level: 'info', text, ...more });
  const owed = () => app.db.rows(sql`SELECT * FROM nightloom.deliveries`);
  return {
    ...app,
    owed,
    setUser: (id, settings = {}) =>
      app.db.run(sql`
        INSERT INTO nightloom.users (id, settings) VALUES (${id}, ${JSON.stringify(settings)})
        ON CONFLICT (id) DO UPDATE SET settings = excluded.settings`),
    say: (user, text, more = {}) => app.db.transaction((tx) => notify(tx, notice(user, text, more))),
    async inbox(user) {
      const { body } = await app.http('GET', user ? `/v1/users/${user}/notifications` : '/v1/notifications');
      return body.items.map((item) => item.text);
    },
    deliver: () => app.run('notification-delivery'),
    drained: () => until('nothing is left to send', async () => (await owed()).length === 0),
    setAside: () => listSetAside(app.db, {}, 0, 100),
  };
}

/** Stands in for a webhook or for Telegram. `answer` gives a status, or a status and headers, or nothing to hang. */
async function receiver(answer: any = () => 200) {
  const tried: string[] = [];
  const taken: string[] = [];
  const server = await loopbackServer((response, request) => {
    const body = JSON.parse(request.body);
    const text = body.text ?? body.data.text;
    tried.push(text);
    const [status, headers] = [answer(text, tried.length)].flat();
    if (status === 200) taken.push(text);
    if (status) response.writeHead(status, headers).end(JSON.stringify({ ok: status === 200 }));
  });
  return Object.assign(server, { tried, taken });
}

const hookOf = (server) => ({ notify: { webhook_url: `${server.url}/HUSH-path`, webhook_secret: SECRET } });
const botAt = (server) => ({ NIGHTLOOM_TELEGRAM_TOKEN: BOT_TOKEN, NIGHTLOOM_TELEGRAM_API_URL: server.url });

describe('the inbox', () => {
  test('each owner hears a key once, reads only their own, newest first, and loses what is 90 days old', async () => {
    const app = await start();
    await Promise.all([app.setUser('mei'), app.setUser('ana')]);
    expect([await app.say('mei', 'one'), await app.say('mei', 'again', { key: 'one' })]).toEqual([true, false]);
    expect([await app.say(null, 'alert', { key: 'one' }), await app.say(null, 'one')]).toEqual([true, false]);
    await app.say('mei', 'two', { level: 'error' });
    expect([await app.inbox('mei'), await app.inbox('ana'), await app.inbox(null)]).toEqual([
      ['two', 'one'],
      [],
      ['alert'],
    ]);

    const { body: page } = await app.http('GET', '/v1/users/mei/notifications?limit=1');
    expect(page.items).toEqual([
      { id: expect.any(Number), level: 'error', text: 'two', created_at: expect.any(String) },
    ]);
    const { body: last } = await app.http('GET', `/v1/users/mei/notifications?limit=1&cursor=${page.next}`);
    expect(last).toMatchObject({ items: [{ text: 'one' }], next: null });
    expect((await app.http('GET', '/v1/users/nobody/notifications')).status).toBe(404);
    expect((await app.http('POST', '/v1/users/nobody/notifications/test')).status).toBe(404);
    expect((await app.http('GET', '/v1/notifications', undefined, 'wrong')).status).toBe(401);

    await app.db.run(sql`
      UPDATE nightloom.notifications SET created_at = now() - interval '1 day' * CASE text WHEN 'one' THEN 91 ELSE 89 END`);
    await app.deliver();
    expect(await app.inbox('mei')).toEqual(['two']);
    expect(await app.deliver()).toMatchObject({ outcome: 'idle' });
    expect(await app.owed()).toEqual([]);
  });

  test('a notification and its unsent deliveries go with any note that it was made from', async () => {
    let status = 503;
    const [app, hook] = await Promise.all([start(SLOW_RETRIES), receiver(() => status)]);
    await app.setUser('mei', hookOf(hook));
    await app.setUser('ana');
    const keys = ['deleted', 'column', 'front', 'edited'];
    await app.write('mei', Object.fromEntries([...keys, 'other'].map((key) => [key, 'Tea.'])));
    const notes = await app.db.rows(sql`SELECT key, id FROM nightloom.notes`);
    const ids = Object.fromEntries(notes.map(({ key, id }) => [key, id]));
    for (const key of keys) await app.say('mei', key, { noteIds: [ids[key], ids.other, ids.other] });
    await app.deliver();

    await app.db.run(sql`DELETE FROM nightloom.notes WHERE key = 'deleted'`);
    await app.db.run(sql`UPDATE nightloom.notes SET index_only = true WHERE key = 'column'`);
    expect(await app.inbox('mei')).toEqual(['edited', 'front']);
    await app.write('mei', { front: '---\nindex_only: true\n---\nTea.', edited: 'More tea.' });
    status = 200;
    await app.deliver();
    expect(hook.taken).toEqual(['edited']);
    expect(await app.db.rows(sql`SELECT text FROM nightloom.notifications`)).toEqual([{ text: 'edited' }]);

    for (const key of ['deleted', 'column', 'front']) {
      expect(await app.say('mei', 'late', { noteIds: [ids[key], ids.other] })).toBe(false);
    }
    expect(await app.say('ana', 'not hers', { noteIds: [ids.other] })).toBe(false);

    await app.write('mei', { other: '---\nindex_only: true\n---\nTea.' });
    await drainOutbox(app.db);
    await app.services.parser.catchUp({});
    expect(await app.db.rows(sql`SELECT FROM nightloom.notifications`)).toEqual([]);
  });
});

describe('channels', () => {
  test("the operator's test reaches a private webhook, and its failure repeats no other channel", async () => {
    const [hook, bot] = await Promise.all([receiver((_, nth) => (nth < 5 ? 503 : 200)), receiver()]);
    const app = await start({
      ...botAt(bot),
      NIGHTLOOM_TELEGRAM_CHAT_ID: '77',
      NIGHTLOOM_WEBHOOK_URL: hook.url,
      NIGHTLOOM_WEBHOOK_SECRET: SECRET,
      NIGHTLOOM_ALLOW_PRIVATE_URLS: 'false',
    });
    const { status, body } = await app.http('POST', '/v1/notifications/test');
    expect([status, body.channels]).toEqual([202, ['telegram', 'webhook']]);
    await app.drained();

    expect(bot.requests.map((request) => JSON.parse(request.body))).toMatchObject([{ chat_id: '77', text: body.text }]);
    expect(hook.tried).toHaveLength(5);
    expect(new Set(hook.requests.map((request) => request.headers['webhook-id'])).size).toBe(1);
    const { body: payload, headers } = hook.requests.at(-1);
    expect(new Webhook(SECRET).verify(payload, headers)).toMatchObject({ data: { user: null, text: body.text } });

    await app.setUser('mei');
    expect((await app.http('POST', '/v1/users/mei/notifications/test')).body.channels).toEqual([]);
    await app.deliver();
    expect([hook.tried.length, bot.tried.length]).toEqual([5, 1]);
    expect(await app.db.rows(sql`SELECT FROM nightloom.item_marks`)).toEqual([]);
  });

  test('a failed part 2 does not resend part 1, even after a restart, and later messages wait their turn', async () => {
    let down = true;
    const bot = await receiver((text) => (down && text.startsWith('b') ? 502 : 200));
    const env = { ...botAt(bot), ...SLOW_RETRIES };
    const first = await start(env);
    await first.setUser('mei', { notify: { telegram_chat_id: 42 } });
    await first.say('mei', ['a', 'b', 'c'].map((letter) => letter.repeat(4000)).join('\n\n'));
    await first.say('mei', 'd');
    await first.say('mei', 'e');
    await first.deliver();
    expect(bot.taken.map((text) => text[0])).toEqual(['a']);
    await first.stop();

    down = false;
    await (await start(env, first)).deliver();
    expect(bot.taken.map((text) => text[0])).toEqual(['a', 'b', 'c', 'd', 'e']);
    expect(JSON.parse(bot.requests[0].body).chat_id).toBe('42');
  });

  test("a channel gets nothing from before it was set up, and only this job's own switch stops it", async () => {
    const [app, hook] = await Promise.all([start(), receiver()]);
    await app.setUser('mei');
    await app.say('mei', 'before');
    await app.setUser('mei', { ...hookOf(hook), jobs: { 'notification-delivery': { enabled: false } } });
    await app.say('mei', 'switched off');
    await app.deliver();
    await app.setUser('mei', { ...hookOf(hook), jobs: { watchdog: { enabled: false } } });
    await app.say('mei', 'after', { job: 'watchdog' });
    await app.deliver();
    expect(hook.tried).toEqual(['after']);
    expect(await app.inbox('mei')).toHaveLength(3);
  });

  test("the desktop shows users' notifications and the operator's", async () => {
    const folder = tempFolder();
    const script = `#!/bin/sh\nfor last; do :; done\necho "$last" >> "${folder}/shown"\n`;
    for (const program of ['notify-send', 'osascript']) writeFileSync(join(folder, program), script, { mode: 0o755 });
    vi.stubEnv('PATH', folder + delimiter + process.env.PATH);
    onTestFinished(() => void vi.unstubAllEnvs());
    const app = await start({ NIGHTLOOM_DESKTOP_NOTIFICATIONS: 'true' });
    await app.setUser('mei');
    await Promise.all([app.say('mei', 'hers'), app.say(null, 'theirs')]);
    await app.drained();
    expect(readFileSync(join(folder, 'shown'), 'utf8').trim().split('\n').sort()).toEqual(['hers', 'theirs']);
  });
});

describe('failures', () => {
  test('a request skips a backoff but not Retry-After, which holds the whole channel', async () => {
    const [app, busy, picky] = await Promise.all([
      start(SLOW_RETRIES),
      receiver((_, nth) => (nth === 1 ? [429, { 'retry-after': '7200' }] : 200)),
      receiver((text) => (text === 'poison' ? 500 : 200)),
    ]);
    await Promise.all([app.setUser('mei', hookOf(busy)), app.setUser('ana', hookOf(picky))]);
    for (const text of ['one', 'two']) await app.say('mei', text);
    for (const text of ['poison', 'fine']) await app.say('ana', text);
    await app.deliver();
    const before = picky.tried.length;
    expect(await app.deliver()).toMatchObject({ processed: 0, failed: 1 });
    expect([busy.tried, picky.taken, picky.tried.slice(before)]).toEqual([['one'], ['fine'], ['poison']]);

    await app.db.run(sql`UPDATE nightloom.deliveries SET not_before = not_before - interval '2 hours'`);
    await app.deliver();
    expect(busy.taken).toEqual(['one', 'two']);
  });

  test('a dead channel is given a day for all that waits behind it, and then a week in sight', async () => {
    const bot = await receiver(() => 503);
    const app = await start({ ...botAt(bot), NIGHTLOOM_RETRY_DELAY: '8h' });
    await app.setUser('mei', { notify: { telegram_chat_id: '42' } });
    await app.db.transaction(async (tx) => {
      for (const text of ['one', 'two']) await notify(tx, { user: 'mei', key: text, level: 'info', text });
    });
    await until('both are set aside', async () => (await app.deliver()) && (await app.setAside()).length === 2);
    expect(bot.tried).toEqual(['one', 'one', 'one', 'one', 'two']);

    await app.db.run(sql`UPDATE nightloom.deliveries SET set_aside_at = now() - interval '8 days'`);
    await app.deliver();
    expect([await app.owed(), await app.setAside(), await app.inbox('mei')]).toEqual([[], [], ['two', 'one']]);
  });

  test('a refusal is set aside at once with no secret in sight, and goes when the settings are mended', async () => {
    const [gone, bot, mended] = await Promise.all([receiver(() => 410), receiver(() => 403), receiver()]);
    const app = await start(botAt(bot), await privateServers({ temporal: true }));
    const logs = ['debug', 'info', 'warn', 'error'].map((level) => vi.spyOn(app.services.log, level));
    await app.setUser('mei', { notify: { ...hookOf(gone).notify, telegram_chat_id: '42' } });
    await app.say('mei', 'HUSH text');
    await until('both are set aside', async () => (await app.setAside()).length === 2);
    expect([gone.tried.length, bot.tried.length]).toEqual([1, 1]);

    expect(await app.deliver()).toMatchObject({ outcome: 'failed', failed: 2 });
    const aside = await app.setAside();
    expect(aside.map(({ code, attempts }) => `${code} ${attempts}`).sort()).toEqual(['http_403 2', 'http_410 2']);
    const runs = await app.db.rows(sql`SELECT * FROM nightloom.job_runs`);
    const { events } = await app.client.workflow.getHandle(runs[0].workflow_id).fetchHistory();
    const history = JSON.stringify(events) + events.flatMap(payloadsOf).join();
    expect(history).toContain('webhook:');
    const seen = JSON.stringify([aside, runs, logs.map((log) => log.mock.calls)]) + history;
    for (const secret of ['HUSH', SECRET.slice(6)]) expect(seen).not.toContain(secret);

    await app.setUser('mei', hookOf(mended));
    await app.deliver();
    expect([mended.taken, await app.setAside(), await app.owed()]).toEqual([['HUSH text'], [], []]);
  });

  test("a user's private URL is never connected to, and rubbish in settings harms nobody else", async () => {
    const [app, hook] = await Promise.all([start({ NIGHTLOOM_ALLOW_PRIVATE_URLS: 'false' }), receiver()]);
    const users = {
      private: hookOf(hook),
      unsigned: { notify: { webhook_url: hook.url } },
      object: { notify: { webhook_url: { a: 1 }, webhook_secret: SECRET } },
      botless: { notify: { telegram_chat_id: [42] } },
      scalar: { notify: 7 },
      blank: { notify: { webhook_url: '', telegram_chat_id: null } },
    };
    for (const [user, settings] of Object.entries(users)) {
      await app.setUser(user, settings);
      await app.say(user, 'hello');
    }
    await app.deliver();
    expect(Object.fromEntries((await app.setAside()).map(({ user, code }) => [user, code]))).toEqual({
      private: 'private_address',
      unsigned: 'bad_secret',
      object: 'bad_url',
      botless: 'no_bot',
    });
    expect(hook.connections).toBe(0);
  });

  test('a webhook that hangs costs the others one attempt, however much waits for it', async () => {
    const [app, hanging, hook] = await Promise.all([start(SLOW_RETRIES), receiver(() => undefined), receiver()]);
    await Promise.all([app.setUser('ana', hookOf(hanging)), app.setUser('mei', hookOf(hook))]);
    for (let nth = 0; nth < 10; nth++) await app.say('ana', `number ${nth}`);
    await until('the webhook hangs', () => hanging.tried.length > 0);
    for (const text of ['one', 'two']) await app.say('mei', text);
    await until('the other user has both', () => hook.taken.length === 2);
    expect(hanging.tried).toEqual(['number 0']);
  });
});

/** The decoded bytes of every payload in a part of a history. */
function payloadsOf(value): string[] {
  if (value instanceof Uint8Array) return [Buffer.from(value).toString()];
  return value && typeof value === 'object' ? Object.values(value).flatMap(payloadsOf) : [];
}
