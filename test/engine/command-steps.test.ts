import { expect, test } from 'vitest';
import { COMMAND_SLOTS, fitIntoSlots } from '../../activities/slots.ts';
import { sql } from '../../platform/db/database.ts';
import { startNightloom } from '../support/nightloom.ts';
import { until } from '../support/servers.ts';
import { barrier, noteJob } from '../support/small-jobs.ts';

const item = (id, user) => ({ id, user, noteId: null, inputHash: '' });

test('one id takes two slots at most, and all of them together no more than there are', () => {
  const waiting = [item('a', 'u2'), item('a', 'u3'), ...[...'bcdefgh'].map((id) => item(id, 'u1'))];
  const started = fitIntoSlots(waiting, ['a@u1', 'ab@u1']);
  expect(started).toEqual([item('a', 'u2'), item('b', 'u1'), item('c', 'u1'), item('d', 'u1')]);
  expect(started.length + 2).toBe(COMMAND_SLOTS);
});

test('each item has its own time limit, and one that hangs holds up none that comes due later', async () => {
  const [hold, done] = [barrier(), []];
  const step = {
    executor: 'command',
    due: () => sql`SELECT user_id, key AS item, body_hash AS input_hash FROM nightloom.notes`,
    limitMs: ({ id }) => (id === 'hasty' ? 50 : 600_000),
  };
  const job = noteJob('commands', async ({ id }) => (id === 'quick' ? done.push(id) : hold.pass()), { step });
  const app = await startNightloom({ jobs: [job], scheduler: false, env: { NIGHTLOOM_RETRY_DELAY: '1h' } });
  await app.write('mei', { patient: '', hasty: '' });
  const running = app.run('commands');
  const failures = () => app.db.rows(sql`SELECT item, code FROM nightloom.item_failures`);
  await expect.poll(failures).toEqual([{ item: 'hasty', code: 'timeout' }]);

  await app.write('mei', { quick: '' });
  await until('the later item is done', () => done.length > 0);
  hold.open();
  expect(await running).toMatchObject({ outcome: 'done', processed: 2, failed: 1 });
});
