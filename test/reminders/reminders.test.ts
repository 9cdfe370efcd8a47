import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DateTime } from 'luxon';
import { beforeAll, describe, expect, test } from 'vitest';
import { scheduledMessage } from '../../features/reminders/messages/job.ts';
import { MOST_COMING_MESSAGES } from '../../features/reminders/messages/operations.ts';
import { scheduledTask } from '../../features/reminders/messages/task-job.ts';
import { todoReminder } from '../../features/reminders/todos/job.ts';
import { sql } from '../../platform/db/database.ts';
import { CATALOGUE, TOOLS } from '../../workers/features.ts';
import { servedJobs } from '../../workers/jobs.ts';
import { readSettings } from '../../workers/settings.ts';
import { nightloom } from '../support/command-line.ts';
import { startNightloom } from '../support/nightloom.ts';
import { tempFolder, until } from '../support/servers.ts';
import { barrier, endedRun, modelJob, numberedNotes, plainJob, runsOf } from '../support/small-jobs.ts';

const JOBS = [todoReminder, scheduledMessage, scheduledTask];
const LEAD_MS = 15 * 60_000;
const inMs = (ms) => new Date(Date.now() + ms).toISOString();

/** Its prompt is a path. It notes its process and key there, and ends once `PATH.go` exists. */
const WAITING = [
  'sh',
  '-c',
  'read -r p; echo $$ $NIGHTLOOM_TASK_KEY >> "$p"; until [ -e "$p.go" ]; do sleep 0.05; done; echo went',
];
const EXECUTORS = {
  echo: { command: ['cat'], users: '*', description: 'Says it back.' },
  wait: { command: WAITING, users: '*' },
  safe: { command: WAITING, users: '*', safe_to_repeat: true },
  slow: { command: ['sh', '-c', 'echo half; sleep 600'], users: ['failing'], timeout: '500ms' },
  flood: { command: ['yes'], users: ['failing'], max_output_bytes: 6 },
  broken: { command: ['sh', '-c', 'echo hunter2 >&2; exit 3'], users: ['failing'] },
  frank: { command: ['sh', '-c', 'echo no disk >&2; exit 3'], users: ['failing'], show_errors: true },
  missing: { command: ['no-such-program'], users: ['failing'] },
  env: { command: ['env'], users: ['curious'], env: { COLOUR: 'green' } },
  writer: { command: ['cat'], users: '*', jobs: ['blog'] },
};
const env = { NIGHTLOOM_EXECUTORS: JSON.stringify(EXECUTORS) };

function gate() {
  const path = join(tempFolder(), 'task');
  const starts = () => (existsSync(path) ? readFileSync(path, 'utf8').trim().split('\n').filter(Boolean) : []);
  return {
    path,
    starts: () => starts().map((line) => line.split(' ')),
    started: (count = 1) => until('the task runs', () => starts().length >= count),
    open: () => writeFileSync(`${path}.go`, ''),
  };
}

function userOf(app, id) {
  const call = (method, path, body?) => app.http(method, `/v1/users/${id}${path}`, body);
  const notices = async () => (await call('GET', '/notifications')).body.items.reverse();
  return {
    call,
    notices,
    todo: async (content, due_at) => (await call('POST', '/todos', { content, due_at })).body,
    schedule: async (body) => (await call('POST', '/scheduled-messages', body)).body,
    message: async (message) => (await call('GET', `/scheduled-messages/${message.id}`)).body,
    /** The texts, once there are this many. */
    async texts(count) {
      await until(`${id} has ${count} notifications`, async () => (await notices()).length >= count);
      return (await notices()).map(({ text }) => text);
    },
    /** Stands in for the passing of time, and runs the job. */
    async fire(message, agoMs = 0) {
      await app.db.run(sql`UPDATE nightloom.scheduled_messages SET next_at = ${inMs(-agoMs)} WHERE id = ${message.id}`);
      await app.run('scheduled-message');
    },
  };
}

describe('with the model busy', () => {
  let app;
  const [model, lingering] = [barrier(), barrier()];
  const alarms = { at: inMs(1e9), rung: 0 };

  beforeAll(async () => {
    const busy = modelJob('busy', { step: { run: model.pass } });
    const ringing = plainJob('ringing', undefined, {
      steps: [
        {
          name: 'ring',
          executor: 'sql',
          due: () => sql`SELECT 'bell' AS item, 'once' AS input_hash, ${alarms.at}::timestamptz AS alarm_at`,
          run: async () => void alarms.rung++,
        },
        { name: 'linger', executor: 'sql', run: lingering.pass },
      ],
    });
    // Nothing here may need a retry.
    app = await startNightloom({
      jobs: [...JOBS, busy, ringing],
      env: { ...env, NIGHTLOOM_RETRY_DELAY: '1h' },
    });
    await app.write('writer', numberedNotes(5));
    await app.services.dispatcher.wake('busy', { trigger: 'schedule' });
    await model.reached(2);
    return model.open;
  });

  describe('a todo', () => {
    test("shows the time that was understood in the user's zone, and is no backlog until then", async () => {
      const mei = userOf(app, 'mei');
      await mei.call('PUT', '', { timezone: 'Asia/Shanghai' });
      const todo = await mei.todo('买茶', '2040年3月5日下午三点');
      expect(todo).toMatchObject({
        due_at: '2040-03-05T07:00:00.000Z',
        due_local: 'Mon 2040-03-05 15:00 +08:00',
        remind_at: '2040-03-05T06:45:00.000Z',
      });
      await mei.schedule({ text: 'Stretch', cron: '@yearly' });
      expect(await app.run('todo-reminder')).toMatchObject({ outcome: 'idle' });
      const { items } = (await app.http('GET', '/v1/jobs')).body;
      expect(items.slice(0, 2)).toMatchObject(Array(2).fill({ backlog: 0, healthy: true }));
    });

    test('is reminded of once, by the timer or at once, unless it is moved, finished or deleted', async () => {
      const ana = userOf(app, 'ana');
      const [moved, finished, deleted] = await Promise.all(['a', 'b', 'c'].map((text) => ana.todo(text, 'in 1 hour')));
      await ana.call('PATCH', `/todos/${moved.id}`, { due_at: 'in 2 hours' });
      await ana.call('PATCH', `/todos/${finished.id}`, { done: true });
      await ana.call('DELETE', `/todos/${deleted.id}`);
      await app.db.run(sql`UPDATE nightloom.todos SET remind_at = remind_at - interval '1 hour' WHERE user_id = 'ana'`);
      const soon = await ana.todo('Soon <b>\n"now"', 'in 5 minutes');
      const timed = await ana.todo('Timed', inMs(LEAD_MS + 700));

      expect(await ana.texts(2)).toEqual([
        expect.stringContaining(`Todo ${soon.id} is due ${soon.due_local}.`),
        expect.stringContaining('Timed'),
      ]);
      const { reminded_at } = (await ana.call('GET', `/todos/${timed.id}`)).body;
      expect(reminded_at >= timed.remind_at).toBe(true);

      await ana.call('PATCH', `/todos/${soon.id}`, { content: 'Reworded', due_at: soon.due_at });
      for (const done of [true, false]) await ana.call('PATCH', `/todos/${timed.id}`, { done });
      await app.run('todo-reminder');
      expect(await ana.notices()).toMatchObject(Array(2).fill({ level: 'warning' }));

      await ana.call('PATCH', `/todos/${soon.id}`, { due_at: 'in 10 minutes' });
      expect((await ana.texts(3))[2]).toContain('Reworded');
    });

    test('is reminded of though its timer never fires', async () => {
      const sleeper = userOf(app, 'sleeper');
      const todo = await sleeper.todo('Wake up', 'in 20 minutes');
      await app.run('todo-reminder');
      await until('no wake-up is on its way', async () => {
        const owed = await app.db.first(sql`SELECT FROM nightloom.wakeups WHERE job = 'todo-reminder' AND owed > sent`);
        return !owed && (await runsOf(app, 'todo-reminder')).every(({ outcome }) => outcome);
      });
      // The wall clock moves on by five minutes and more, as in a sleep, and the timer does not.
      await app.db.pool.query(`
        UPDATE nightloom.todos SET remind_at = remind_at - interval '6 minutes' WHERE id = ${todo.id};
        UPDATE nightloom.job_states SET alarm_at = alarm_at - interval '6 minutes' WHERE job = 'todo-reminder'`);
      expect(await sleeper.texts(1)).toEqual([expect.stringMatching(/^Reminder: Wake up\n\[1m.* late: /)]);
    });

    test('is listed by its time, in pages, and for its owner alone', async () => {
      const [lin, other] = [userOf(app, 'lin'), userOf(app, 'other')];
      const [later, first, second] = [
        await lin.todo('c', '2041-01-01 9am'),
        await lin.todo('a', '2040-01-01 9am'),
        await lin.todo('b', '2040-01-01 9am'),
      ];
      const page = (await lin.call('GET', '/todos?limit=1')).body;
      const rest = (await lin.call('GET', `/todos?cursor=${page.next}`)).body;
      expect([...page.items, ...rest.items]).toEqual([first, second, later]);
      await lin.call('PATCH', `/todos/${first.id}`, { done: true });
      expect((await lin.call('GET', '/todos?status=open')).body.items).toEqual([second, later]);

      const message = await lin.schedule({ text: 'Mine', cron: '@yearly' });
      await other.call('PUT', '', {});
      for (const [method, path, body] of [
        ['GET', `/todos/${later.id}`],
        ['PATCH', `/todos/${later.id}`, { done: true }],
        ['DELETE', `/todos/${later.id}`],
        ['POST', `/scheduled-messages/${message.id}/pause`],
        ['DELETE', `/scheduled-messages/${message.id}`],
      ]) {
        expect((await other.call(method, path, body)).status).toBe(404);
      }
      expect(await lin.message(message)).toEqual(message);
    });
  });

  test('an alarm that comes due late in a run waits for no backoff', async () => {
    const running = app.run('ringing');
    await lingering.reached();
    alarms.at = inMs(0);
    lingering.open();
    await running;
    await endedRun(app, 'ringing', (run) => run.triggers.includes('retry'));
    expect(alarms.rung).toBe(1);
  });

  test.each([
    ['todos', { content: 'Tea', due_at: 'tomorrow at 9' }, 'before or after noon'],
    ['todos', { content: ' ', due_at: 'now' }, 'cannot be empty'],
    ['todos', { content: 'a\0b', due_at: 'now' }, 'NUL'],
    ['todos', { content: 'x'.repeat(4001), due_at: 'now' }, 'at most 4000'],
    ['scheduled-messages', { text: 'Tea' }, 'either `at`'],
    ['scheduled-messages', { text: 'Tea', at: 'now', cron: '@daily' }, 'either `at`'],
    ['scheduled-messages', { text: 'Tea', at: '2020-01-01T00:00Z' }, 'has passed'],
    ['scheduled-messages', { text: 'Tea', cron: '9am' }, 'five fields'],
    ['scheduled-messages', { text: 'Tea', at: 'now', command: ['cat'] }, 'command'],
    ['scheduled-messages', { text: 'Tea', at: 'now', executor: 'env' }, 'Choose from echo, wait, safe.'],
    ['scheduled-messages', { text: 'Tea', at: 'now', executor: 'writer' }, 'no executor named "writer"'],
  ])('bad input to %s is refused, and leaves nothing: %#', async (path, body, why) => {
    const careless = userOf(app, 'careless');
    expect(await careless.call('POST', `/${path}`, body)).toMatchObject({
      status: 400,
      body: { detail: expect.stringContaining(why) },
    });
    expect((await careless.call('GET', '')).status).toBe(404);
  });

  describe('a scheduled message', () => {
    test('that was missed for days fires once, and then keeps its time, in a new zone too', async () => {
      const kai = userOf(app, 'kai');
      await kai.call('PUT', '', { timezone: 'Asia/Shanghai' });
      const hour = (DateTime.utc().hour + 14) % 24;
      const message = await kai.schedule({ text: 'Stretch', cron: `30 ${hour} * * *` });
      const isAt = (offset) => Array(3).fill(expect.stringContaining(`${hour}:30 ${offset}`));
      expect(message.next_local).toEqual(isAt('+08:00'));

      await kai.fire(message, 3 * 86_400_000);
      expect(await app.run('scheduled-message')).toMatchObject({ outcome: 'idle' });
      expect(await kai.texts(1)).toEqual([expect.stringMatching(/^\[3d.* late: .*\nStretch$/)]);
      expect(await kai.message(message)).toMatchObject({ status: 'active', next_times: message.next_times });

      await kai.call('PUT', '', { timezone: 'Asia/Tokyo' });
      await expect.poll(async () => (await kai.message(message)).next_local).toEqual(isAt('+09:00'));
    });

    test('is held by a pause, after which only one for a single time is made up', async () => {
      const noa = userOf(app, 'noa');
      const both = [
        await noa.schedule({ text: 'Once', at: 'in 1 hour' }),
        await noa.schedule({ text: 'Often', cron: '@yearly' }),
      ];
      for (const message of both) {
        const { body } = await noa.call('POST', `/scheduled-messages/${message.id}/pause`);
        expect(body).toMatchObject({ status: 'paused', next_times: [] });
        await noa.fire(message, 60_000);
      }
      expect(await noa.notices()).toEqual([]);

      for (const { id } of both.toReversed()) await noa.call('POST', `/scheduled-messages/${id}/resume`);
      expect(await noa.texts(1)).toEqual([expect.stringMatching(/late: .*\nOnce$/)]);
      expect((await noa.call('GET', '/scheduled-messages')).body.items).toMatchObject([both[1], { status: 'done' }]);
    });

    test('is refused past the limit', async () => {
      const eager = userOf(app, 'eager');
      await eager.schedule({ text: 'One', cron: '@yearly' });
      await app.db.run(sql`
        INSERT INTO nightloom.scheduled_messages (user_id, text, zone, next_at, paused)
        SELECT 'eager', 'More', 'UTC', now(), true FROM generate_series(2, ${MOST_COMING_MESSAGES})`);
      expect(await eager.schedule({ text: 'Too many', at: 'now' })).toMatchObject({ status: 409 });
    });
  });

  describe('a task', () => {
    test('gets its prompt as text, and delays no message and no other task while it runs', async () => {
      const [ida, held] = [userOf(app, 'ida'), gate()];
      const long = await ida.schedule({ text: held.path, cron: '@yearly', executor: 'wait' });
      await ida.fire(long);
      await held.started();
      await ida.fire(long);
      await ida.fire(long);

      const prompt = '$(echo no) `echo no`; 乌龙 "tea" > out';
      await ida.schedule({ text: 'Plain', at: inMs(300) });
      await ida.texts(1);
      await ida.schedule({ text: prompt, at: 'now', executor: 'echo' });
      expect((await ida.texts(2)).map((text) => text.split('\n').at(-1))).toEqual(['Plain', prompt]);
      expect([held.starts().length, (await ida.message(long)).task.state]).toEqual([1, 'running']);

      // The two firings that met it fold into one more.
      held.open();
      await ida.texts(4);
      await app.run('scheduled-task');
      expect(new Set(held.starts().map(([, key]) => key)).size).toBe(2);
      expect([(await ida.notices()).length, (await ida.message(long)).task.state]).toEqual([4, 'done']);
    });

    test('that fails is reported with the cause and what it printed', async () => {
      const failing = userOf(app, 'failing');
      for (const executor of ['slow', 'flood', 'broken', 'frank', 'missing']) {
        await failing.schedule({ text: 'Go', at: 'now', executor });
      }
      const texts = await failing.texts(5);
      const of = (executor) => texts.find((text) => text.includes(`by ${executor}:`)).split('Go\n\n')[1];
      expect(of('slow')).toMatch(/^It failed. It took more than/);
      expect(of('flood')).toBe('It failed. yes wrote more than 6 bytes.\n\ny\ny\ny');
      expect(of('broken')).toBe('It failed. sh ended with status 3.');
      expect(of('frank')).toBe('It failed. sh ended with status 3.\nno disk');
      expect(of('missing')).toContain('could not be started');
      expect(await failing.notices()).toMatchObject(Array(5).fill({ level: 'error' }));
    });

    test("sees its executor's variables and its user, and none of the service's", async () => {
      const curious = userOf(app, 'curious');
      await curious.schedule({ text: 'Go', at: 'now', executor: 'env' });
      const [text] = await curious.texts(1);
      expect(text.match(/^(COLOUR|NIGHTLOOM_USER|VITEST)=.*/gm).sort()).toEqual([
        'COLOUR=green',
        'NIGHTLOOM_USER=curious',
      ]);
      expect(JSON.stringify((await curious.call('GET', '/executors')).body)).not.toMatch(/green|cat/);
    });

    test('is ended when its message is cancelled', async () => {
      const [zoe, held] = [userOf(app, 'zoe'), gate()];
      const { id } = await zoe.schedule({ text: held.path, at: 'now', executor: 'wait' });
      await held.started();
      await zoe.call('DELETE', `/scheduled-messages/${id}`);
      expect(await app.run('scheduled-task')).toMatchObject({ failed: 0 });
      expect(() => process.kill(Number(held.starts()[0][0]), 0)).toThrow('ESRCH');
      expect(await zoe.notices()).toEqual([]);
    });
  });

  test("an agent's tools do the same", async () => {
    await userOf(app, 'agent').call('PUT', '', {});
    async function use(name, input = {}): Promise<any> {
      const tool = TOOLS.find((each) => each.name === name);
      const context = { services: app.services, user: 'agent', signal: new AbortController().signal };
      return tool.output.parse(await tool.run(tool.input.parse(input), context));
    }
    const todo = await use('add_todo', { content: 'Tea', due_at: '明天下午三点' });
    expect((await use('list_todos')).items).toEqual([todo]);
    expect(await use('update_todo', { id: todo.id, done: true })).toMatchObject({ remind_at: null });
    expect((await use('list_todos')).items).toEqual([]);
    await use('delete_todo', { id: todo.id });
    expect((await use('list_todos', { status: 'all' })).items).toEqual([]);

    const { id } = await use('schedule_message', { text: 'Tea', cron: '@yearly', executor: 'echo' });
    expect(await use('update_scheduled_message', { id, action: 'pause' })).toEqual({
      id,
      status: 'paused',
      next_local: [],
    });
    await use('update_scheduled_message', { id, action: 'cancel' });
    expect(await use('list_scheduled_messages')).toMatchObject({ items: [], executors: [{ name: 'echo' }, {}, {}] });
  });

  test('the command line does the same', async () => {
    const run = (...args) => nightloom([...args, '--user', 'typist'], app.env);
    const [todo, message] = await Promise.all([
      run('todos', 'add', 'Buy tea', '--due', 'March 5 2040 3pm'),
      run('messages', 'add', 'Hello', '--at', 'now', '--executor', 'echo', '--json'),
    ]);
    expect(todo.stdout).toMatch(/^Todo \d+ is due Mon 2040-03-05 15:00 \+00:00 \(UTC\)/);
    expect(await userOf(app, 'typist').texts(1)).toEqual([expect.stringContaining(`Task ${message.json.id}`)]);
  });
});

test('after downtime a reminder comes once and late, and only a task that is safe to repeat runs again', async () => {
  const first = await startNightloom({ jobs: JOBS, env, scheduler: false });
  const [risky, safe, mei] = [gate(), gate(), userOf(first, 'mei')];
  await mei.schedule({ text: risky.path, at: 'now', executor: 'wait' });
  await mei.schedule({ text: safe.path, at: 'now', executor: 'safe' });
  const withdrawn = await mei.schedule({ text: 'Hello', at: 'in 1 hour', executor: 'echo' });
  await mei.todo('Missed', 'in 1 hour');
  await Promise.all([risky.started(), safe.started(), first.run('todo-reminder'), first.run('scheduled-message')]);
  await first.stop();
  await first.db.pool.query(`
    UPDATE nightloom.todos SET remind_at = remind_at - interval '2 hours';
    UPDATE nightloom.scheduled_messages SET next_at = next_at - interval '2 hours';
    UPDATE nightloom.job_states SET alarm_at = alarm_at - interval '2 hours'`);

  safe.open();
  const { echo: _, ...left } = EXECUTORS;
  const restart = { on: first, jobs: JOBS, env: { NIGHTLOOM_EXECUTORS: JSON.stringify(left) }, scheduler: false };
  const again = userOf(await startNightloom(restart), 'mei');
  const texts = await again.texts(4);
  expect(texts).toHaveLength(4);
  for (const expected of [/Missed\n.* late: /, /by wait: .*interrupted and is not run again/s, /by safe: .*went$/s]) {
    expect(texts).toContainEqual(expect.stringMatching(expected));
  }
  expect((await again.message(withdrawn)).task).toMatchObject({ state: 'failed', started_at: null });
  expect(risky.starts()).toHaveLength(1);
  const [[, key], [, repeatedKey]] = safe.starts();
  expect(repeatedKey).toBe(key);
});

describe('the settings', () => {
  test('serve tasks wherever they serve messages', () => {
    const names = (NIGHTLOOM_JOBS) => servedJobs(CATALOGUE, readSettings({ NIGHTLOOM_JOBS })).map(({ name }) => name);
    expect(names('scheduled-message')).toContain('scheduled-task');
    expect(names('todo-reminder')).not.toContain('scheduled-task');
  });

  test.each([
    ['{"a": {"env": {"KEY": "hunter2"', 'NIGHTLOOM_EXECUTORS: Expected JSON'],
    ['{"a": {"command": "cat hunter2", "users": "*"}}', 'a.command: Expected a list'],
    ['{"a": {"command": [], "users": "*"}}', 'a.command'],
    ['{"a": {"command": ["cat"]}}', 'a.users: Expected a list of user ids'],
    ['{"a": {"command": ["cat"], "users": "*", "timeout": "3h"}}', 'a.timeout'],
    ['{"a": {"command": ["cat"], "users": "*", "safe": true}}', '"safe"'],
  ])('refuse %s without quoting it', (NIGHTLOOM_EXECUTORS, why) => {
    expect(() => readSettings({ NIGHTLOOM_EXECUTORS })).toThrow(why);
    expect(() => readSettings({ NIGHTLOOM_EXECUTORS })).not.toThrow('hunter2');
  });
});
