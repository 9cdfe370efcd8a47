import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { logResult } from '../../features/blog/operations.ts';
import { sql } from '../../platform/db/database.ts';
import { packagePath } from '../../platform/package-root.ts';
import { nightloom } from '../support/command-line.ts';
import { mcpOverHttp } from '../support/mcp.ts';
import { startNightloom } from '../support/nightloom.ts';
import { tempFolder, until } from '../support/servers.ts';
import { barrier, endedRun, runsOf } from '../support/small-jobs.ts';

const FOLD = 'memory-consolidation';
const UNSUPPORTED = { points: [{ text: 'The user owns 3 horses in Peru.', sources: [1] }] };

let app;
let starts;
beforeAll(async () => {
  starts = join(tempFolder(), 'starts');
  const writer = (script) => ({ command: ['sh', '-c', script], users: '*', jobs: ['blog'], env: { STARTS: starts } });
  const executors = {
    echo: { command: ['cat'], users: '*' },
    crash: { command: ['false'], users: '*' },
    writer: writer('grep ^Sencha; echo; echo "Coffee grows in Brazil. [^2]"'),
    broken: writer('echo $NIGHTLOOM_USER >> "$STARTS"; exit 3'),
  };
  const NIGHTLOOM_JOBS = `${FOLD},blog,todo-reminder,scheduled-message`;
  app = await startNightloom({
    env: { NIGHTLOOM_JOBS, NIGHTLOOM_EXECUTORS: JSON.stringify(executors) },
    scheduler: false,
  });
});
beforeEach(() => void app.ollama.script(() => undefined));

function userOf(id) {
  const call = (method, path, body?) => app.http(method, `/v1/users/${id}${path}`, body);
  const get = async (path) => (await call('GET', path)).body;
  return {
    call,
    get,
    append: (messages, budget_tokens?) => call('POST', '/conversations/chat/messages', { messages, budget_tokens }),
    log: async (tag, label, content = '', more = {}) =>
      (await call('POST', '/log', { tag, label, content, ...more })).body,
    /** Oldest first, once none waits. */
    drafts: () =>
      until(`${id}'s drafts are made`, async () => {
        const { items } = await get('/drafts');
        return items.every(({ state }) => state !== 'waiting') && items.reverse();
      }),
  };
}

const chat = (count, from = 1) =>
  Array.from({ length: count }, (_, at) => ({
    role: at % 2 ? 'assistant' : 'user',
    content: `Shelf ${from + at} holds tea.`,
  }));

describe('conversations', () => {
  test('older turns are folded, the originals stay, and an unchanged conversation costs no call', async () => {
    const { append, get } = userOf('folded');
    await append(chat(20));
    expect(await app.run(FOLD)).toMatchObject({ outcome: 'done', rescued: 0 });
    const context = await get('/conversations/chat/context');
    expect(context.messages).toEqual(chat(8, 13));
    expect(context.summary.split('\n')).toEqual(chat(12).map(({ role, content }) => `- (${role}) ${content}`));
    expect((await get('/conversations/chat')).summary[11].positions).toEqual([12]);
    expect((await get('/conversations/chat/messages')).items).toMatchObject(
      chat(20).map((each, at) => ({ ...each, live: at >= 12 })),
    );

    const calls = app.ollama.calls.length;
    expect(await app.run(FOLD)).toMatchObject({ outcome: 'idle' });
    expect(app.ollama.calls).toHaveLength(calls);
  });

  test('all 40 messages stay live when the model fails, says nothing, or makes things up', async () => {
    const { append, get, call } = userOf('unlucky');
    await append(chat(40));
    // The fourth lets the fold's first call succeed.
    const replies = [{ points: [] }, '', 500, undefined, UNSUPPORTED, 500];
    let asked = 0;
    app.ollama.script(({ prompt }) => (prompt.includes('Shelf') ? replies[Math.min(asked++, 5)] : undefined));
    while (asked < 6) await app.run(FOLD);
    const { messages, summary } = await get('/conversations/chat/context');
    expect(messages).toEqual(chat(40));
    expect(summary).not.toContain('Peru');
    expect((await call('DELETE', '/conversations/chat')).status).toBe(204);
    expect((await call('GET', '/conversations/chat/context')).status).toBe(404);
  });

  test('greetings that give no point are quoted, and hold up no fold', async () => {
    const { append, get } = userOf('polite');
    const greetings = chat(20).map(({ role }) => ({ role, content: 'Good morning to you!' }));
    app.ollama.script(({ prompt }) => (/morning/.test(prompt) && !/Shelf/.test(prompt) ? UNSUPPORTED : undefined));
    await append([...greetings, ...chat(12)]);
    await app.run(FOLD);
    const { messages, summary } = await get('/conversations/chat/context');
    expect(messages).toEqual(chat(8, 5));
    expect(summary).toMatch(/^- \(user, assistant\) Good morning to you!\n.*Shelf 1 .*Shelf 4 /s);
  });

  test('messages of substance that give no point stay live, and the run fails', async () => {
    const { append, get } = userOf('allergic');
    const content = 'My daughter Clara is allergic to peanuts, penicillin and shellfish, so pack her adrenaline pen.';
    app.ollama.script(({ prompt }) => (prompt.includes('peanuts') ? UNSUPPORTED : undefined));
    await append([{ role: 'user', content }, ...chat(30).slice(1)]);
    expect(await app.run(FOLD)).toMatchObject({ failed: 1 });
    expect((await get('/conversations/chat/context')).messages[0]).toMatchObject({ content });
    await app.http('DELETE', '/v1/users/allergic');
  });

  test('outgrowing the budget starts a fold, which a message that arrives meanwhile survives', async () => {
    const { append, get } = userOf('busy');
    const model = barrier();
    app.ollama.script(() => model.pass());
    await append(chat(30), 500);
    await model.reached();
    await append(chat(2, 31));
    model.open();
    await until('it is folded and condensed', async () => {
      const { live_count, summary } = await get('/conversations/chat');
      return live_count < 32 && summary.length < 14;
    });
    const { messages, left_out } = await get('/conversations/chat/context?max_tokens=2000');
    expect([messages, left_out]).toEqual([chat(10, 23), { messages: 0, points: 0 }]);
  });

  test('a repeat adds nothing, and a bad message refuses its whole append', async () => {
    const { append, get } = userOf('careful');
    const turn = [
      { role: 'assistant', content: null, tool_calls: [{ id: 'c1', name: 'look', arguments: '{}' }], key: 'a' },
      { role: 'tool', content: 'Dry.', tool_call_id: 'c1', key: 'b' },
    ];
    const answers = await Promise.all([append(turn), append(turn)]);
    expect(answers.map(({ body }) => body.appended).sort()).toEqual([0, 2]);
    for (const [bad, cause] of [
      [{ role: 'tool', content: 'x', tool_call_id: 'c2' }, /No earlier message/],
      [{ role: 'tool', content: 'x' }, /needs a `tool_call_id`/],
      [{ role: 'user', content: ' ' }, /empty/],
      [{ role: 'user', content: 'a\0' }, /NUL/],
      [{ role: 'user', content: 'a'.repeat(500_000) }, /at most 500000/],
    ]) {
      expect((await append([...chat(1), bad])).body.detail).toMatch(cause);
    }
    expect((await get('/conversations/chat/context')).messages).toEqual(
      turn.map(({ key: _, ...each }) => ({ ...each, content: each.content ?? '' })),
    );
  });
});

describe('the blog', () => {
  test('a successful query is judged and drafted once; a task or a failed query never is', async () => {
    const { log, drafts, get, call } = userOf('asker');
    await log('task', 'How is the disk?', 'The disk is full.');
    await log('query', 'Why is it down?', '', { ok: false });
    await log('query', 'What time is it?', 'It is noon.');
    const ask = () => log('query', 'Why is tea bitter?', 'Hot water draws out tannins.', { key: 'once' });
    expect([(await ask()).offset, (await ask()).offset]).toEqual([4, 4]);
    expect(await drafts()).toMatchObject([
      {
        offset: 3,
        state: 'declined',
        markdown: null,
        verdict: { worth: false, reason: expect.stringContaining('quick fact') },
      },
      { offset: 4, state: 'drafted', cites: [4], verdict: { worth: true } },
    ]);
    expect(await get('/drafts/4?format=markdown')).toContain('\nHot water draws out tannins.[^4]\n');
    expect((await get('/drafts/3?format=markdown')).detail).toMatch(/not worth a post/);
    expect((await call('GET', '/drafts/1')).status).toBe(404);
    expect((await call('POST', '/log', { tag: 'query', label: 'Why?' })).body.detail).toMatch(
      /content of a query cannot be empty/,
    );
  });

  test('interleaved topics each get their own entries, and strays get nothing', async () => {
    const { log, drafts } = userOf('topical');
    const [one, two] = [{ conversation: 'one' }, { conversation: 'two' }];
    await log('query_topic', 'Tea', 'Too early.', one);
    await log('query_start', 'Tea', '', one);
    await log('query_start', 'Tea', '', two);
    await log('query_topic', 'Tea', 'Sencha is steamed.', one);
    await log('query_topic', 'Tea', 'Assam is malty.', two);
    await log('query_topic', 'Tea', 'The search failed.', { ...one, ok: false });
    await log('query_topic', 'Bikes', 'Chains wear out.', one);
    await log('query_topic', 'Tea', `Matcha is ground. ${'It is green. '.repeat(400)}`, one);
    for (const each of [one, two, one]) await log('query_end', 'Tea', '', each);
    for (const label of ['', 'Nothing']) for (const tag of ['query_start', 'query_end']) await log(tag, label);
    expect(await drafts()).toMatchObject([
      { offset: 2, cites: [4, 8], markdown: expect.stringMatching(/Sencha.*Matcha.*It is green/s) },
      { offset: 3, cites: [5] },
      { label: 'Nothing', state: 'empty' },
    ]);
  });

  test('a stretch with no supported point is left out of its draft, which says so', async () => {
    const { log, drafts } = userOf('rambling');
    app.ollama.script(({ prompt }) => (/morning/.test(prompt) && !/Sencha/.test(prompt) ? UNSUPPORTED : undefined));
    const greeting = 'Good morning, dear friends, welcome back, lovely weather, happy greetings, warm wishes. ';
    await log('query_start', 'Tea');
    await log('query_topic', 'Tea', greeting.repeat(70));
    await log('query_topic', 'Tea', 'Sencha is steamed.');
    await log('query_end', 'Tea');
    expect(await drafts()).toMatchObject([{ markdown: expect.stringMatching(/Sencha.*does not support them: 1/s) }]);
  });

  test('a topic that is left open for a day is closed', async () => {
    const { log, drafts, get } = userOf('forgetful');
    await log('query_start', 'Tea');
    await log('query_topic', 'Tea', 'Sencha is steamed.');
    await log('query_start', 'Bikes');
    await app.db.run(
      sql`UPDATE nightloom.log_entries SET at = at - interval '1 day' WHERE user_id = 'forgetful' AND position = 1`,
    );
    await app.run('blog');
    expect((await get('/drafts')).items).toMatchObject([{ state: 'open' }, { state: 'drafted' }]);
    expect((await get('/log?offset=4')).items).toMatchObject([{ tag: 'query_end', topic: 1 }]);
    expect(await drafts()).toHaveLength(2);
  });

  test('an executor drafts a topic, and after one failure or interruption leaves it to the model', async () => {
    async function draftBy(id, executor, interrupted = false) {
      const { call, log, drafts, get } = userOf(id);
      await call('PUT', '', { settings: { blog: { executor } } });
      await log('query_start', 'Tea');
      await log('query_topic', 'Tea', 'Sencha is steamed.');
      if (interrupted)
        await app.db.run(sql`INSERT INTO nightloom.blog_drafts (user_id, position, starts) VALUES (${id}, 1, 1)`);
      await log('query_end', 'Tea');
      return { ...(await drafts())[0], notices: (await get('/notifications')).items.map(({ text }) => text) };
    }
    const [good, failed, cut] = await Promise.all([
      draftBy('good', 'writer'),
      draftBy('failed', 'broken'),
      draftBy('cut', 'broken', true),
    ]);
    expect(good).toMatchObject({
      writer: 'writer',
      cites: [2],
      notices: [],
      markdown: expect.not.stringContaining('Brazil'),
    });
    const byModel = { writer: app.services.settings.model, cites: [2] };
    expect(failed).toMatchObject({ ...byModel, notices: [expect.stringContaining('status 3')] });
    expect(cut).toMatchObject({ ...byModel, notices: [expect.stringContaining('interrupted')] });
    expect(readFileSync(starts, 'utf8')).toBe('failed\n');
    const refused = await userOf('good').call('PUT', '', { settings: { blog: { executor: 'echo' } } });
    expect(refused.body.detail).toMatch(/Choose from writer, broken/);
  });

  test('offsets have no gaps under appends at once, and the log reads and exports from any of them', async () => {
    const { log, get } = userOf('many');
    const entries = await Promise.all(Array.from({ length: 12 }, (_, n) => log('task', `Task ${n}`, '好')));
    entries.sort((a, b) => a.offset - b.offset);
    expect(entries.map(({ offset }) => offset)).toEqual(entries.map((_, at) => at + 1));
    const page = await get('/log?offset=9&limit=2');
    expect([...page.items, ...(await get(`/log?cursor=${page.next}`)).items]).toEqual(entries.slice(8));
    expect(await get('/log/export?offset=12')).toBe(`[task] ${entries[11].time} #12 ${entries[11].label}\n好\n\n`);
  });

  test("a scheduled task's result lands in the log", async () => {
    const { call, get } = userOf('tasked');
    for (const executor of ['echo', 'crash'])
      await call('POST', '/scheduled-messages', { text: executor, at: 'now', executor });
    await until('both have ended', async () => (await get('/log')).items.length === 2);
    expect((await get('/log')).items.sort((a, b) => b.ok - a.ok)).toMatchObject([
      { tag: 'task', label: 'echo', content: 'echo', ok: true },
      { tag: 'task', label: 'crash', content: expect.stringContaining('status 1'), ok: false },
    ]);
  });

  test('the backstop does the work of a lost wake-up, and counts it once', async () => {
    await until(
      'all wake-ups are heard',
      async () =>
        !(await app.db.first(
          sql`SELECT FROM nightloom.wakeups WHERE job = 'blog' AND (owed > sent OR cause = 'write' AND owed > heard)`,
        )),
    );
    await app.run('blog');
    expect((await runsOf(app, 'blog')).filter(({ rescued }) => rescued > 0)).toEqual([]);
    await app.db.transaction(async (tx) => {
      const db: any = { transaction: (work) => work(tx) };
      await logResult({ db, nudge() {} }, 'lost', { tag: 'query', label: 'Why tea?', content: 'Tea is calming.' });
      await tx.run(
        sql`UPDATE nightloom.wakeups SET sent = owed, sent_at = now() - interval '1 minute' WHERE job = 'blog'`,
      );
    });
    await app.services.dispatcher.wake('blog', { trigger: 'schedule' });
    expect(await endedRun(app, 'blog', ({ rescued }) => rescued > 0)).toMatchObject({ rescued: 1, outcome: 'done' });
    expect(await userOf('lost').drafts()).toMatchObject([{ state: 'drafted' }]);
    expect(await app.run('blog')).toMatchObject({ outcome: 'idle', rescued: 0 });
  });
});

test('the example agent uses all four jobs through MCP, and the command line shows what it left', async () => {
  const { call, get, drafts } = userOf('agent');
  await call('PUT', '', {});
  const { token } = (await call('POST', '/tokens')).body;
  const reply = `Sencha is steamed. ${'It tastes of grass. '.repeat(30)}`;
  app.ollama.script(({ format }) => (format ? undefined : reply));
  async function talk(lines) {
    const env = { AGENT_TOKEN: token, AGENT_MCP_URL: `${app.url}/mcp`, OLLAMA_HOST: app.ollama.url };
    const running = promisify(execFile)(process.execPath, [packagePath('examples/agent/agent.mjs')], { env });
    running.child.stdin.end(lines.join('\n'));
    return (await running).stdout;
  }

  const timed = ['/todo in 5 minutes | Order oolong', '/say now | Stand up', '/todo someday | Sleep'];
  const said = await talk([
    ...timed,
    'Why is my cat Miso fond of sencha?',
    '/topic Tea',
    'One?',
    'Two?',
    'Three?',
    'Four?',
    '/topic',
  ]);
  expect(said.match(/That failed.*/g)).toEqual([expect.stringContaining('someday')]);
  const inbox = async () =>
    (await get('/notifications')).items.map(({ text }) => text.match(/Order oolong|Stand up/)?.[0]).sort();
  await expect.poll(inbox).toEqual(['Order oolong', 'Stand up']);
  expect(await drafts()).toMatchObject([
    { kind: 'query', state: 'drafted' },
    { kind: 'topic', state: 'drafted' },
  ]);

  await app.run(FOLD);
  expect(await talk(['/drafts', 'Who is my cat?'])).toContain('title: "Tea"');
  expect(app.ollama.calls.findLast(({ format }) => !format).system).toContain(
    '- (user) Why is my cat Miso fond of sencha?',
  );
  const { call: use } = await mcpOverHttp(`${app.url}/mcp`, token);
  expect((await use('read_log', { offset: 2, limit: 1 })).items).toMatchObject([{ tag: 'query_start' }]);

  const cli = async (...args) => (await nightloom([...args, '--user', 'agent'], app.env)).stdout;
  const [draft, context] = await Promise.all([cli('drafts', 'show', '1'), cli('conversations', 'context', 'terminal')]);
  expect(draft).toBe(await get('/drafts/1?format=markdown'));
  expect(context).toMatch(/^- \(user\) Why is my cat.*\nuser: Who is my cat\?\n/s);
});
