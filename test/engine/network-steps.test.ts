import { beforeAll, expect, test } from 'vitest';
import { NETWORK_SLOTS, SLOTS_FOR_ONE_HOST } from '../../activities/slots.ts';
import { sql } from '../../platform/db/database.ts';
import { startNightloom } from '../support/nightloom.ts';
import { until } from '../support/servers.ts';
import { barrier, numberedNotes, plainJob } from '../support/small-jobs.ts';

let app;
let work;
beforeAll(async () => {
  const due = () => sql`
    SELECT user_id, key AS item, body_hash AS input_hash, created_at AS since, substring(key FROM '^(.*)/') AS host
    FROM nightloom.notes`;
  const job = plainJob('ask', (item) => work(item), { step: { executor: 'network', due, limitMs: () => 600_000 } });
  app = await startNightloom({ temporal: true, jobs: [job], scheduler: false });
});

test('an item that hangs holds up neither later pages nor what comes due meanwhile', async () => {
  const [hold, done] = [barrier(), []];
  work = async ({ id }) => (id === 'a' ? hold.pass() : done.push(id));
  await app.write('mei', { a: '', ...numberedNotes(NETWORK_SLOTS + 2) });
  const running = app.run('ask', { user: 'mei' });
  await until('the others are done', () => done.length === NETWORK_SLOTS + 2);
  await app.write('mei', { later: '' });
  await until('the later one is done', () => done.includes('later'));
  hold.open();
  expect(await running).toMatchObject({ outcome: 'done', processed: NETWORK_SLOTS + 4 });
});

test('a host gets its share of the slots and no more, and all together no more than there are', async () => {
  const [hold, started] = [barrier(), []];
  work = ({ id }) => started.push(id) && hold.pass();
  await app.write('ana', { ...numberedNotes(SLOTS_FOR_ONE_HOST + 2, 'busy/'), ...numberedNotes(NETWORK_SLOTS) });
  const running = app.run('ask', { user: 'ana' });
  await hold.reached(NETWORK_SLOTS);
  const { raw } = await app.client.workflow.getHandle('job:ask').describe();
  const out = raw.pendingActivities.filter(({ activityType }) => activityType.name === 'ask.work');
  expect(out).toHaveLength(NETWORK_SLOTS);
  expect(started.filter((id) => id.startsWith('busy/'))).toHaveLength(SLOTS_FOR_ONE_HOST);
  hold.open();
  expect(await running).toMatchObject({ processed: NETWORK_SLOTS + SLOTS_FOR_ONE_HOST + 2 });
});
