import { join } from 'node:path';
import { ServiceError } from '@temporalio/client';
import { expect, test } from 'vitest';
import { wasSignalled } from '../../features/graph/states-store.ts';
import { sql } from '../../platform/db/database.ts';
import { startProxy } from '../../scripts/drill/proxy.ts';
import { createDispatcher } from '../../workers/dispatcher.ts';
import { SOCKET_NAME } from '../../workers/servers/postgres-socket.ts';
import { temporalClient } from '../../workers/temporal-client.ts';
import { privateServers, startNightloom } from '../support/nightloom.ts';
import { freePort, until, whenFinished } from '../support/servers.ts';
import { endedRun, modelJob, plainJob } from '../support/small-jobs.ts';

test('an item whose time runs out while Postgres is stalled or down uses no attempt', async () => {
  const servers = await privateServers({ temporal: true });
  const url = new URL(servers.env.DATABASE_URL);
  let down = false;
  const proxy = await startProxy(() => ({ path: join(url.searchParams.get('host'), down ? 'gone' : SOCKET_NAME) }));
  whenFinished(proxy.close);
  const outages = [];
  const job = plainJob('send', async () => outages.pop()?.(), { step: { executor: 'network', limitMs: () => 1000 } });
  const DATABASE_URL = `postgresql://${url.username}@${proxy.address}${url.pathname}?sslmode=disable`;
  const app = await startNightloom({ on: servers, env: { DATABASE_URL }, jobs: [job], scheduler: false });

  function crash() {
    down = true;
    proxy.resume({ lose: true });
  }
  for (const [before, outage] of [proxy.stall, crash].entries()) {
    outages.push(outage);
    await app.services.dispatcher.wake('send', { trigger: 'retry' });
    await until('Temporal is told of an outage', async () => {
      const { raw } = await app.client.workflow.getHandle('job:send').describe();
      return raw.pendingActivities.some(
        ({ activityType, lastFailure }) => activityType.name === 'send.work' && lastFailure,
      );
    });
    down = false;
    proxy.resume();
    const ended = sql`SELECT outcome, failed FROM nightloom.job_runs WHERE outcome IS NOT NULL ORDER BY id OFFSET ${before}`;
    expect(await until('the run has ended', () => servers.db.first(ended))).toEqual({ outcome: 'done', failed: 0 });
  }
});

test('what a Temporal that is recovering answers is an outage, and a wrong request is not', async () => {
  const temporal = temporalClient({ address: `127.0.0.1:${await freePort()}`, namespace: 'default', embedded: true });
  whenFinished(temporal.close);
  async function kindOf(code) {
    const cause = Object.assign(new Error('Refused.'), { code, details: 'Refused.', metadata: {} });
    const call = () => temporal.call(() => Promise.reject(new ServiceError('Failed to describe schedule', { cause })));
    return (
      await createDispatcher({ ...temporal, call }, [])
        .schedule('autotag')
        .catch((error) => error)
    ).kind;
  }
  const codes = { unknown: 2, notReady: 9, aborted: 10, internal: 13 };
  for (const [name, code] of Object.entries(codes)) expect(await kindOf(code), name).toBe('unavailable');
  expect(await kindOf(3)).toBeUndefined();
});

test("a model that is down for an item's last try, and back just after, does not get it set aside", async () => {
  const app = await startNightloom({ jobs: [modelJob('ask', { triggers: { write: true } })], scheduler: false });
  // The third call is the test of the model that follows the second failure.
  app.ollama.script((_, n) => ([1, 2, 4].includes(n) ? 'Babble.' : undefined));
  await app.write('mei', { a: 'A note.' });
  await until('the model has failed for the last time', () => app.ollama.calls.length >= 5);
  await endedRun(app, 'ask', ({ processed }) => processed === 1);
  expect(await app.db.rows(sql`SELECT code FROM nightloom.item_failures`)).toEqual([]);
});

test("the graph's backstop blames nobody for a workflow that cannot answer yet", async () => {
  const env = { NIGHTLOOM_JOBS: 'graph-evolve', NIGHTLOOM_EVOLVE_QUIET: '1h' };
  const app = await startNightloom({ env, scheduler: false });
  let asked = 0;
  app.services.dispatcher.userStatus = async () => {
    asked++;
    throw new ServiceError('Failed to query Workflow');
  };
  await app.write('mei', { 'a.md': 'A note.' });
  await until('the write has been signalled', () => wasSignalled(app.db, 'graph-evolve', 'mei'));
  await app.services.dispatcher.wake('graph-evolve', { trigger: 'schedule' });
  expect(await endedRun(app, 'graph-evolve')).toMatchObject({ outcome: 'done', failed: 0, rescued: 0 });
  expect(asked).toBe(1);
});
