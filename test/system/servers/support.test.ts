import { Client, Connection } from '@temporalio/client';
import { expect, test } from 'vitest';
import { sql } from '../../../platform/db/database.ts';
import { privateDatabase, privateNamespace, until, whenFinished } from '../../support/servers.ts';

test('private databases share nothing, and are migrated unless asked otherwise', async () => {
  const [one, other, empty] = await Promise.all([
    privateDatabase(),
    privateDatabase(),
    privateDatabase({ migrated: false }),
  ]);
  await one.db.run(sql`INSERT INTO nightloom.users (id) VALUES ('mei')`);
  expect(await other.db.rows(sql`SELECT id FROM nightloom.users`)).toEqual([]);
  expect(await empty.db.one(sql`SELECT to_regclass('nightloom.users') AS found`)).toEqual({ found: null });
});

test('a Schedule fires in a namespace that was just made', async () => {
  const { address, namespace } = await privateNamespace();
  const connection = await Connection.connect({ address });
  whenFinished(() => connection.close());
  const schedule = await new Client({ connection, namespace }).schedule.create({
    scheduleId: 'tick',
    spec: { intervals: [{ every: '1h' }] },
    action: { type: 'startWorkflow', workflowType: 'tick', taskQueue: 'nobody' },
    state: { triggerImmediately: true },
  });
  const { workflow } = await until('it fired', async () => (await schedule.describe()).info.recentActions[0]?.action);
  expect(workflow.workflowId).toMatch(/^tick-/);
});

test('waiting in vain fails with the description and the last error', async () => {
  const waiting = until('the kettle boils', () => Promise.reject(new Error('no water')), { timeoutMs: 1 });
  await expect(waiting).rejects.toThrow(/the kettle boils \(no water\)/);
});
