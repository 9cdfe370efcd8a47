import { expect, test } from 'vitest';
import { billing } from '../../features/billing/job.ts';
import { raw, sql } from '../../platform/db/database.ts';
import { serve } from '../support/command-line.ts';
import { privateServers, startNightloom } from '../support/nightloom.ts';
import { customer, DECLINED, outcomeOf, PRO, paymentSystem } from '../support/payments.ts';
import { skipOnPglite, tempFolder, until } from '../support/servers.ts';
import { barrier } from '../support/small-jobs.ts';

const [BY_BALANCE, BY_WEBHOOK] = [
  ['credit 1800', 'charge -900'],
  ['payment 900', 'charge -900'],
];

/**
 * Where Postgres holds each user's renewal. A transaction that is held in a statement dies with its worker. One that
 * is held in its COMMIT takes effect, and Temporal never hears of it.
 */
const HELD_IN_POSTGRES = {
  debiting: ['ledger', "NEW.kind = 'charge'", 'IMMEDIATE'],
  debited: ['ledger', "NEW.kind = 'charge'", 'DEFERRED'],
  opened: ['subscriptions', 'NEW.ask_at IS NOT NULL', 'DEFERRED'],
  recording: ['ledger', "NEW.kind = 'charge'", 'IMMEDIATE'],
  recorded: ['ledger', "NEW.kind = 'charge'", 'DEFERRED'],
  starting: ['item_marks', "NEW.step = 'renew'", 'IMMEDIATE'],
};

async function holdInPostgres(db) {
  const triggers = Object.entries(HELD_IN_POSTGRES).map(
    ([user, [table, when, timing]]) => `
      CREATE CONSTRAINT TRIGGER hold_${user} AFTER INSERT OR UPDATE ON nightloom.${table} INITIALLY ${timing}
      FOR EACH ROW WHEN (NEW.user_id = '${user}' AND ${when}) EXECUTE FUNCTION hold();`,
  );
  await db.run(
    raw(`
      CREATE TABLE released ();
      CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        PERFORM set_config('application_name', 'held ' || NEW.user_id, true);
        WHILE NOT EXISTS (SELECT FROM released) LOOP PERFORM pg_sleep(0.05); END LOOP;
        RETURN NULL;
      END $$;
      ${triggers.join('')}
      -- Every notice writes this one row, where the held transactions would wait for each other.
      CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
      CREATE TRIGGER skip BEFORE INSERT ON nightloom.wakeups
      FOR EACH ROW WHEN (NEW.job = 'notification-delivery') EXECUTE FUNCTION skip();`),
  );
  const held = () =>
    db.rows(sql`SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'held %'`);
  return {
    reached: (count) => until(`${count} are held`, async () => (await held()).length === count),
    release: () => db.run(sql`INSERT INTO released DEFAULT VALUES`),
  };
}

test('kill -9 of two workers, with a renewal at each step, and two more at once give one charge each', async (context) => {
  await skipOnPglite(context);
  const payments = await paymentSystem();
  const servers = await privateServers({ temporal: true, env: { ...payments.env, NIGHTLOOM_JOBS: 'billing' } });
  const [postgres, webhook] = [await holdInPostgres(servers.db), barrier()];
  Object.assign(payments.scripts, {
    waiting: (nth, take) => (nth === 1 ? DECLINED : take()),
    sent: (nth, take) => (nth === 1 ? webhook.pass() : take()),
    taken: (nth, take) => (take() && nth === 1 ? webhook.pass() : take()),
  });

  // Their eight slots are all that the steps need.
  const victims = await Promise.all([
    serve(['up', '--scheduler-disabled'], servers.env),
    serve(['worker'], { ...servers.env, NIGHTLOOM_HOME: tempFolder() }),
  ]);
  let { http } = victims[0];
  const api = { http: (...call: Parameters<typeof http>) => http(...call) };
  await http('PUT', '/v1/plans/pro', PRO);
  const [users, keys] = [{} as any, {} as any];
  async function begin(...names) {
    for (const name of names) {
      users[name] = await customer(api, name);
      if (name.startsWith('debit')) await users[name].credit(1800);
      keys[name] = await users[name].paidFor(1);
    }
  }
  await begin('waiting');
  await users.waiting.becomes('past_due');
  await begin('debiting', 'debited', 'opened', 'sent', 'taken', 'recording', 'recorded');
  await Promise.all([postgres.reached(5), webhook.reached(2)]);
  await begin('starting');
  await postgres.reached(6);

  await Promise.all(victims.map((victim) => victim.kill()));
  webhook.open();
  await postgres.release();
  await postgres.reached(0);
  const each = async (read) =>
    Object.fromEntries(await Promise.all(Object.keys(users).map(async (name) => [name, await read(name)])));
  const stateOf = async (name) => {
    const { period, ask_at } = await servers.db.one<any>(
      sql`SELECT * FROM nightloom.subscriptions WHERE user_id = ${name}`,
    );
    const state = period > 1 ? 'paid' : ask_at ? 'open' : 'due';
    return `${state}, ${payments.asked(name).length} asked, ${payments.takenFrom(name).length} taken`;
  };
  expect(await each(stateOf)).toEqual({
    // Its workflow starts before the step's commit is held, and gets as far as a free slot lets it.
    starting: expect.stringMatching(/^\w+, [01] asked, [01] taken$/),
    debiting: 'due, 0 asked, 0 taken',
    debited: 'paid, 0 asked, 0 taken',
    opened: 'open, 0 asked, 0 taken',
    sent: 'open, 1 asked, 0 taken',
    taken: 'open, 1 asked, 1 taken',
    recording: 'open, 1 asked, 1 taken',
    recorded: 'paid, 1 asked, 1 taken',
    waiting: 'due, 1 asked, 0 taken',
  });

  const heirs = await Promise.all([1, 2].map(() => startNightloom({ on: servers, jobs: [billing], scheduler: false })));
  http = heirs[0].http;
  await users.waiting.subscribe();
  await Promise.all(heirs.map(({ services }) => services.dispatcher.wake('billing', { trigger: 'schedule' })));

  expect(await each((name) => outcomeOf(servers, keys[name]))).toEqual(await each(() => 'paid'));
  const byBalance = (name) => name.startsWith('debit');
  expect(await each((name) => users[name].entries())).toEqual(
    await each((name) => (byBalance(name) ? BY_BALANCE : BY_WEBHOOK)),
  );
  expect(await each(payments.takenFrom)).toEqual(await each((name) => (byBalance(name) ? [] : [900])));
  const receipts = async (name) => (await users[name].inbox()).filter((text) => text.startsWith('You paid')).length;
  expect(await each(receipts)).toEqual(await each(() => 1));
  expect(payments.asked('recorded')).toHaveLength(1);
  for (const name of ['sent', 'taken', 'recording']) {
    expect(payments.asked(name)).toMatchObject([1, 2].map(() => ({ key: keys[name], attempt: 1 })));
  }
});
