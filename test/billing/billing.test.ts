import { beforeAll, describe, expect, test } from 'vitest';
import { jobActivities } from '../../activities/registry.ts';
import { billing } from '../../features/billing/job.ts';
import { previewJob } from '../../features/jobs/jobs.ts';
import { readHealth } from '../../features/monitoring/health/report.ts';
import { notificationDelivery } from '../../features/notifications/job.ts';
import { raw, sql } from '../../platform/db/database.ts';
import { WORKFLOW_QUEUE } from '../../workflows/contract.ts';
import { DAY } from '../../workflows/rules/duration.ts';
import { nightloom } from '../support/command-line.ts';
import { startNightloom } from '../support/nightloom.ts';
import { customer, DECLINED, outcomeOf, PRO, paymentSystem } from '../support/payments.ts';
import { until } from '../support/servers.ts';
import { barrier, plainJob } from '../support/small-jobs.ts';

const jobs = [billing, notificationDelivery];
let app;
let payments;

async function start(options = {}) {
  payments = await paymentSystem();
  app = await startNightloom({ jobs, env: payments.env, scheduler: false, ...options });
  await app.http('PUT', '/v1/plans/pro', PRO);
  await app.http('PUT', '/v1/plans/yearly', { ...PRO, price: 9000, interval: 'year' });
}

beforeAll(() => start());

const toldOperator = async (key) =>
  (await app.http('GET', '/v1/notifications')).body.items.map(({ text }) => text).filter((text) => text.includes(key));

/** As if this much time had passed. */
function age(user, interval) {
  const times = ['anchor', 'paid_from', 'paid_until', 'due_at', 'grace_ends_at', 'tries_back_at'];
  const earlier = times.map((time) => `${time} = ${time} - interval '${interval}'`).join(', ');
  return app.db.run(sql`UPDATE nightloom.subscriptions SET ${raw(earlier)} WHERE user_id = ${user}`);
}

test('billing is off without plans, and with neither a balance nor a webhook nothing is recorded as paid', async () => {
  const plain = await startNightloom({ jobs, env: { NIGHTLOOM_BILLING_GRACE: '200ms' }, scheduler: false });
  const [mei, ana] = [await customer(plain, 'mei'), await customer(plain, 'ana')];
  expect(await mei.billing()).toEqual({ plan: 'free', subscription: null, balances: [] });
  await expect(mei.subscribe()).rejects.toThrow(/Billing is off/);
  await expect(mei.credit(900)).rejects.toThrow(/Billing is off/);

  await plain.http('PUT', '/v1/plans/pro', PRO);
  await mei.credit(899);
  expect(await outcomeOf(plain, await mei.paidFor(0))).toBe('expired');
  expect(await mei.billing()).toMatchObject({ plan: 'free', balances: [{ amount: 899 }] });
  expect(await mei.entries()).toEqual(['credit 899']);
  expect(await mei.inbox()).toEqual([
    expect.stringMatching(/9.00 EUR.*failed.*last try.*balance is 8.99 EUR/s),
    expect.stringContaining('You are on the free plan'),
  ]);

  expect(await ana.subscribe()).toMatchObject({ plan: 'free', subscription: { status: 'pending' } });
  await ana.becomes('expired');
  expect(await ana.entries()).toEqual([]);

  // As after a restore, which brings no plans.
  await ana.credit(900);
  await ana.paidFor(48);
  await plain.db.run(sql`WITH gone AS (DELETE FROM nightloom.plans) UPDATE nightloom.subscriptions SET due_at = now()`);
  await plain.run('billing');
  expect(await ana.entries()).toEqual(['credit 900']);
  expect((await plain.http('GET', '/v1/notifications')).body.items).toMatchObject([
    { text: expect.stringContaining('no plan is defined') },
  ]);
});

describe('a renewal', () => {
  test('begins 24 hours before the end, from the balance, whatever the user has switched off', async () => {
    const user = await customer(app, 'prepaid');
    await user.call('PUT', '', { settings: { jobs: { billing: { enabled: false } } } });
    await user.credit(2000);
    await user.paidFor(24.1);
    expect(await app.run('billing', { user: 'prepaid' })).toMatchObject({ outcome: 'idle' });

    await age('prepaid', '12 minutes');
    const { paid_until } = (await user.billing()).subscription;
    await app.run('billing');
    expect(await user.ledger()).toMatchObject([{ amount: 2000 }, { amount: -900, plan: 'pro', paid_from: paid_until }]);
    expect(await user.billing()).toMatchObject({ plan: 'pro', balances: [{ currency: 'EUR', amount: 1100 }] });
    expect(await user.inbox()).toEqual([expect.stringContaining('You paid 9.00 EUR for the plan pro')]);
    expect(payments.asked('prepaid')).toEqual([]);
  });

  test("asks the webhook under its workflow's id, with a new key for each period and at the subscriber's price", async () => {
    await app.http('PUT', '/v1/plans/early', PRO);
    const user = await customer(app, 'card');
    const { id } = (await user.subscribe('early')).subscription;
    const key = `billing:${id}:1`;
    expect(await outcomeOf(app, key)).toBe('paid');
    const { price: amount, ...terms } = PRO;
    const data = { key, attempt: 1, user: 'card', subscription: id, period: 1, plan: 'early', amount, ...terms };
    expect(payments.asked('card')).toEqual([{ type: 'charge.requested', ...data, ids: [`${key}:1`, key] }]);
    expect(await user.ledger()).toMatchObject([
      { kind: 'payment', key, amount: 900, memo: 'receipt-card' },
      { kind: 'charge', key, amount: -900 },
    ]);

    await app.http('PUT', '/v1/plans/early', { ...PRO, price: 1500 });
    await age('card', '31 days');
    await user.subscribe('early');
    expect(await outcomeOf(app, `billing:${id}:2`)).toBe('paid');
    expect(payments.takenFrom('card')).toEqual([900, 900]);
    expect((await app.http('DELETE', '/v1/plans/early')).status).toBe(409);
  });

  test('asks again in the same words while the outcome is unknown, and leaves the balance alone', async () => {
    const user = await customer(app, 'unsure');
    const hold = barrier();
    const faults = [undefined, [500, {}], [200, 'OK']];
    payments.scripts.unsure = (nth, take) => {
      const paid = take();
      return nth <= faults.length ? faults[nth - 1] : hold.pass().then(() => paid);
    };
    const key = await user.paidFor(-500 * 24);
    await hold.reached();
    expect(await user.billing()).toMatchObject({ plan: 'pro', subscription: { status: 'active', open_charge: key } });
    expect(await toldOperator(key)).toEqual([expect.stringContaining('no clear answer')]);
    await user.credit(5000);
    await expect(user.subscribe('yearly')).rejects.toThrow(/awaits/);
    await user.cancel();
    hold.open();

    expect(await outcomeOf(app, key)).toBe('paid');
    expect(payments.asked('unsure')).toEqual(Array(4).fill(payments.asked('unsure')[0]));
    expect(await user.entries()).toEqual(['credit 5000', 'payment 900', 'charge -900']);
    expect(await user.billing()).toMatchObject({ plan: 'pro', subscription: { status: 'cancelled' } });
  });

  test('that is declined keeps the plan, and is tried again on request and when a credit comes', async () => {
    const user = await customer(app, 'declined');
    payments.scripts.declined = () => DECLINED;
    const key = await user.paidFor(-1);
    await user.becomes('past_due');
    await user.subscribe();
    await app.run('billing');
    expect(payments.asked('declined')).toMatchObject(
      [1, 2].map((attempt) => ({ key, attempt, ids: [`${key}:${attempt}`, key] })),
    );
    expect(await user.billing()).toMatchObject({
      plan: 'pro',
      subscription: { decline_reason: 'The card has expired.' },
    });

    await user.credit(900);
    expect(await outcomeOf(app, key)).toBe('paid');
    expect(await user.entries()).toEqual(['credit 900', 'charge -900']);
    expect(await user.inbox()).toEqual([
      expect.stringMatching(/each day.*card has expired/s),
      expect.stringContaining('You paid'),
    ]);
  });

  test('after a year of downtime is one charge, for the present', async () => {
    const user = await customer(app, 'downtime');
    await user.credit(20_000);
    await user.paidFor(48);
    await age('downtime', '1 year');
    expect((await user.billing()).plan).toBe('pro');
    for (const _ of [1, 2]) await app.run('billing');
    expect(await user.entries()).toEqual(['credit 20000', 'charge -900']);
    expect(Date.parse((await user.billing()).subscription.paid_until)).toBeGreaterThan(Date.now() + 28 * DAY);
  });

  test('buys the plan that the user has changed to, and a dry run shows it and pays nothing', async () => {
    const user = await customer(app, 'upgrade');
    await user.paidFor(48);
    expect(await user.subscribe('yearly')).toMatchObject({ plan: 'pro', subscription: { plan: 'yearly' } });
    await until(
      'no wake-up is owed',
      async () => !(await app.db.first(sql`SELECT FROM nightloom.wakeups WHERE owed > sent`)),
    );
    await app.run('billing');
    await age('upgrade', '49 hours');
    const { steps } = await previewJob(app.services, 'billing', { user: 'upgrade' });
    expect(steps[0].changes).toEqual([{ user: 'upgrade', change: 'Charge 90.00 EUR for the plan yearly.' }]);
    expect(payments.asked('upgrade')).toEqual([]);
    await app.run('billing');
    expect([(await user.billing()).plan, payments.takenFrom('upgrade')]).toEqual(['yearly', [9000]]);
  });

  test('that waits for another try gets its timer back at start-up', async () => {
    const user = await customer(app, 'waiting');
    payments.scripts.waiting = () => DECLINED;
    const key = await user.paidFor(-1);
    await user.becomes('past_due');
    await app.client.workflow.getHandle(key).terminate();
    await app.services.dispatcher.wake('billing', { trigger: 'startup' });
    await until('it runs', async () => (await app.client.workflow.getHandle(key).describe()).status.name === 'RUNNING');
    expect(payments.asked('waiting')).toHaveLength(1);
  });

  test('that many workers advance at once is taken from the balance once', async () => {
    const user = await customer(app, 'crowd');
    await user.credit(9000);
    const key = (await user.paidFor(48)).replace('billing:', '');
    await age('crowd', '47 hours');
    const { advance } = billing.keyed.activities(app.services, billing) as any;
    const turns = await Promise.all(Array.from({ length: 8 }, () => advance({ key })));
    expect(turns).toEqual(Array(8).fill({ outcome: 'paid' }));
    expect(await user.entries()).toEqual(['credit 9000', 'charge -900']);
  });

  test('can be settled by the operator, and money that was taken all the same goes into the balance', async () => {
    const user = await customer(app, 'settled');
    const hold = barrier();
    payments.scripts.settled = (_, take) => hold.pass().then(take);
    const key = `billing:${(await user.subscribe()).subscription.id}:1`;
    await hold.reached();
    expect((await user.call('POST', '/subscription/settle', { key: 'another', status: 'paid' })).status).toBe(409);
    await user.call('POST', '/subscription/settle', { key, status: 'declined' });
    hold.open();
    expect(await outcomeOf(app, key)).toBe('expired');
    expect(await user.billing()).toMatchObject({ plan: 'free', balances: [{ amount: 900 }] });
    expect(await toldOperator(key)).toEqual([expect.stringContaining("in the user's balance")]);
  });

  test('that breaks tells the operator, and the next sweep goes on with it', async () => {
    const user = await customer(app, 'broken');
    await app.db.run(sql`ALTER TABLE nightloom.ledger ADD CONSTRAINT fault CHECK (user_id <> 'broken')`);
    const key = await user.paidFor(1);
    await until(
      'it has failed',
      async () => (await app.client.workflow.getHandle(key).describe()).status.name === 'FAILED',
    );
    expect(await toldOperator(key)).toEqual([expect.stringContaining('failed with the code 23514')]);
    await app.db.run(sql`ALTER TABLE nightloom.ledger DROP CONSTRAINT fault`);
    await app.services.dispatcher.wake('billing', { trigger: 'schedule' });
    await user.charged();
    expect(payments.takenFrom('broken')).toEqual([900]);
  });

  test('ends when its user is deleted, and the operator hears of its open charge', async () => {
    const user = await customer(app, 'leaver');
    const hold = barrier();
    payments.scripts.leaver = () => hold.pass();
    const key = await user.paidFor(1);
    await hold.reached();
    await user.call('DELETE', '');
    hold.open();
    expect(await outcomeOf(app, key)).toBe('gone');
    expect(await toldOperator(key)).toEqual([expect.stringMatching(/open charge of 9.00 EUR.*refund/)]);
  });

  test('whose user is deleted by plain SQL has its open charge reported by the next run, once', async () => {
    const user = await customer(app, 'dropped');
    const hold = barrier();
    payments.scripts.dropped = () => hold.pass();
    const key = await user.paidFor(1);
    await hold.reached();
    await app.db.run(sql`DELETE FROM nightloom.users WHERE id = 'dropped'`);
    hold.open();
    await app.run('billing');
    expect(await toldOperator(key)).toEqual([expect.stringMatching(/open charge of 9.00 EUR.*refund/)]);
    expect(await app.db.rows(sql`SELECT FROM nightloom.abandoned_charges`)).toEqual([]);
  });
});

test("a cancelled subscription runs to its period's end and is not charged, unless it is resumed", async () => {
  const [leaving, staying] = [await customer(app, 'leaving'), await customer(app, 'staying')];
  for (const [name, user] of Object.entries({ leaving, staying })) {
    await user.paidFor(48);
    await user.cancel();
    await age(name, '47 hours');
  }
  await staying.subscribe();
  await app.run('billing');
  expect(await leaving.billing()).toMatchObject({
    plan: 'pro',
    subscription: { status: 'cancelled', next_try_at: null },
  });
  await age('leaving', '1 hour');
  expect((await leaving.billing()).plan).toBe('free');
  await app.run('billing');
  expect(await leaving.inbox()).toEqual(['Your cancelled plan pro has ended. You are on the free plan.']);
  expect(['leaving', 'staying'].map(payments.takenFrom)).toEqual([[], [900]]);
});

describe('a user gets three tries at the payment system, and then one in eight hours', () => {
  async function ask(user, times) {
    for (let time = 0; time < times; time++) {
      await user.subscribe();
      await app.run('billing');
    }
  }

  test('while past due', async () => {
    const user = await customer(app, 'insistent');
    payments.scripts.insistent = () => DECLINED;
    const key = await user.paidFor(-1);
    await user.becomes('past_due');
    await ask(user, 4);
    expect(payments.asked('insistent')).toHaveLength(1 + 3);
    await age('insistent', '8 hours');
    await ask(user, 2);
    expect(payments.asked('insistent')).toHaveLength(1 + 3 + 1);
    await user.credit(900);
    expect(await outcomeOf(app, key)).toBe('paid');
  });

  test('for a first payment, and can still pay from the balance', async () => {
    const user = await customer(app, 'newcomer');
    payments.scripts.newcomer = () => DECLINED;
    await ask(user, 3);
    await expect(user.subscribe()).rejects.toThrow(/Too many payments were tried. Subscribe again from 2/);
    await user.credit(900);
    await user.subscribe();
    await user.charged();
    expect(payments.asked('newcomer')).toHaveLength(3);
  });
});

describe('the ledger', () => {
  test('takes a credit once for each key, and cannot be overdrawn', async () => {
    const user = await customer(app, 'saver');
    const [first, ...repeats] = await Promise.all([1, 2, 3].map(() => user.credit(500, 'transfer-1')));
    expect(repeats).toEqual([first, first]);
    await expect(user.credit(600, 'transfer-1')).rejects.toThrow(/used for 5.00 EUR/);
    await Promise.allSettled([user.credit(-300), user.credit(-300)]);
    expect(await user.entries()).toEqual(['credit 500', 'credit -300']);
  });

  test('is append-only in the database, goes with its user, and can be put back', async () => {
    const user = await customer(app, 'erased');
    await user.credit(900);
    await outcomeOf(app, await user.paidFor(1));
    const before = [await user.billing(), await user.ledger()];
    for (const statement of [
      "UPDATE nightloom.ledger SET memo = 'x' WHERE user_id = 'erased'",
      "DELETE FROM nightloom.ledger WHERE user_id = 'erased'",
      'TRUNCATE nightloom.ledger',
    ]) {
      await expect(app.db.run(raw(statement))).rejects.toThrow(/append-only/);
    }

    const tables = ['nightloom.ledger', 'nightloom.subscriptions'].map(raw);
    const rowsOf = (table) => app.db.rows(sql`SELECT to_jsonb(t) AS row FROM ${table} t WHERE user_id = 'erased'`);
    const copies = await Promise.all(tables.map(rowsOf));
    expect((await user.call('DELETE', '')).status).toBe(204);
    expect(await Promise.all(tables.map(rowsOf))).toEqual([[], []]);

    await user.call('PUT', '');
    for (const [index, table] of tables.entries()) {
      const rows = JSON.stringify(copies[index].map(({ row }) => row).reverse());
      await app.db.run(sql`
        INSERT INTO ${table} OVERRIDING SYSTEM VALUE SELECT * FROM jsonb_populate_recordset(NULL::${table}, ${rows}::jsonb)`);
    }
    await app.run('billing');
    expect([await user.billing(), await user.ledger()]).toEqual(before);
  });
});

test('a user can subscribe and cancel, and cannot give themselves money or time', async () => {
  const user = await customer(app, 'self');
  const { token } = (await user.call('POST', '/tokens')).body;
  const status = async (method, path, body?) => (await app.http(method, `/v1/users/self${path}`, body, token)).status;
  for (const path of ['/credits', '/subscription/grant', '/subscription/settle']) {
    expect(await status('POST', path, {})).toBe(403);
  }
  expect(await status('GET', '/plans')).toBe(200);
  expect(await status('DELETE', '/subscription')).toBe(404);
  expect(await status('PUT', '/subscription', { plan: 'pro' })).toBe(200);
  expect(await status('DELETE', '/subscription')).toBe(200);
});

test.each([
  ['PUT', '/v1/plans/half', { ...PRO, price: 9.5 }, 400, /minor units/],
  ['PUT', '/v1/plans/gratis', { ...PRO, price: 0 }, 400, /free plan/],
  ['PUT', '/v1/plans/free', PRO, 400, /built in/],
  ['PUT', '/v1/plans/euro', { ...PRO, currency: '€' }, 400, /ISO 4217/],
  ['DELETE', '/v1/plans/gold', undefined, 404, /no plan named "gold"/],
  ['PUT', '/v1/users/strict/subscription', { plan: 'gold' }, 404, /no plan named "gold"/],
  ['PUT', '/v1/users/nobody/subscription', { plan: 'pro' }, 404, /no user/],
  ['POST', '/v1/users/strict/credits', { key: 'k', amount: 1e15, currency: 'EUR' }, 400, /up to/],
  ['POST', '/v1/users/strict/credits', { key: 'k', amount: 5, currency: 'EUT' }, 400, /No plan is priced in EUT/],
  ['POST', '/v1/users/strict/subscription/grant', { plan: 'pro', until: '2026-02-30' }, 400, /Expected a date/],
  ['POST', '/v1/users/strict/subscription/grant', { plan: 'pro', until: '2020-01-01' }, 409, /cannot shorten/],
])('bad request %# names its cause', async (method, path, body, status, detail) => {
  await (await customer(app, 'strict')).paidFor(48);
  expect((await app.http(method, path, body)).body).toMatchObject({ status, detail: expect.stringMatching(detail) });
});

test('the command line takes minor units only, and shows what it has done', async () => {
  await (await customer(app, 'shell')).credit(2000);
  const cli = (line) => nightloom(['billing', ...line.split(' '), '--user', 'shell'], app.env);
  const [refused, granted] = await Promise.all([cli('credit 9.00 EUR'), cli('grant pro 2190-01-31')]);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('900 for 9.00 EUR') });
  expect(granted.stdout).toMatch(/active: pro, 9.00 EUR a month.*2190-01-30.*20.00 EUR/s);
});

test("a keyed workflow's activity cannot take the name of another", () => {
  const job = plainJob('clash', undefined, {
    keyed: { workflow: 'any', activities: () => ({ work: async () => {} }) },
  });
  expect(() => jobActivities(app.services, job, { ticks: false })).toThrow(/two activities named work/);
});

describe('on a real Temporal, a renewal', () => {
  beforeAll(() => start({ temporal: true }));

  test('that is terminated is started again, and the two answers that follow make one charge', async () => {
    const user = await customer(app, 'twice');
    const hold = barrier();
    payments.scripts.twice = (_, take) => hold.pass().then(take);
    const key = await user.paidFor(1);
    await hold.reached(1);
    await app.client.workflow.getHandle(key).terminate();
    await app.services.dispatcher.wake('billing', { trigger: 'schedule' });
    await hold.reached(2);
    hold.open();
    expect(await outcomeOf(app, key)).toBe('paid');
    expect(await user.entries()).toEqual(['payment 900', 'charge -900']);
    expect(await toldOperator(key)).toEqual([]);
  });

  test('does not wait for its next try when its user is deleted', async () => {
    const user = await customer(app, 'defaulter');
    payments.scripts.defaulter = () => DECLINED;
    const key = await user.paidFor(1);
    await user.becomes('past_due');
    await until('it waits', async () => {
      const { events } = await app.client.workflow.getHandle(key).fetchHistory();
      return events.at(-1).timerStartedEventAttributes;
    });
    await user.call('DELETE', '');
    expect(await outcomeOf(app, key)).toBe('gone');
    expect(await toldOperator(key)).toEqual([]);
  });

  test('is a problem of health while it keeps failing its task', async () => {
    const user = await customer(app, 'stuck');
    const workflowId = await user.paidFor(48);
    const options = { workflowId, taskQueue: WORKFLOW_QUEUE, workflowTaskTimeout: '1s' };
    const stuck = await app.client.workflow.start('fromAnotherRelease', options);
    await age('stuck', '47 hours');
    const isStuck = ({ kind }) => kind === 'workflow-stuck';
    const problem = await until('it is seen', async () => (await readHealth(app.services)).problems.find(isStuck));
    expect(problem).toMatchObject({ job: 'billing', what: expect.stringContaining(workflowId) });
    await stuck.terminate();
    await app.services.dispatcher.wake('billing', { trigger: 'schedule' });
    await user.charged();
  });
});
