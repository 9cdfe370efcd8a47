import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { defaultPayloadConverter } from '@temporalio/common';
import { expect, test } from 'vitest';
import { startTemporal } from '../../../workers/servers/temporal.ts';
import { newSealKey, pseudonym, sealedPayloads } from '../../../workers/servers/temporal-seal.ts';
import { keyless, workflowIds } from '../../support/keyless-temporal.ts';
import { tempFolder, until, whenFinished } from '../../support/servers.ts';

const toPayload = (value) => defaultPayloadConverter.toPayload(value);
const fromPayload = (payload) => defaultPayloadConverter.fromPayload(payload);
const codecOf = (key) => sealedPayloads(key).payloadCodecs[0];

test('what names work is sealed, and reads as nothing unless this key sealed it', async () => {
  const [codec, work] = [codecOf(newSealKey()), { runId: 1, items: [{ user: 'mei', id: 'oolong' }] }];
  const [sealed] = await codec.encode([toPayload(work)]);
  expect(Buffer.from(sealed.data).toString()).not.toMatch(/oolong/);
  const [foreign] = await codecOf(newSealKey()).encode([toPayload(work)]);
  const damaged = { ...sealed, data: sealed.data.slice(0, -1) };
  const read = await codec.decode([sealed, toPayload(work), foreign, damaged, {}]);
  expect(read.map(fromPayload)).toEqual([work, undefined, undefined, undefined, undefined]);
  expect(pseudonym(newSealKey(), 'mei')).not.toBe(pseudonym(newSealKey(), 'mei'));
});

test("a run's counts stay readable", async () => {
  const payloads = [{ outcome: 'done', processed: 2, failed: 0, rescued: 0 }, null, 'wiki-lint'].map(toPayload);
  expect(await codecOf(newSealKey()).encode(payloads)).toEqual(payloads);
});

test('workflows that name a user from before the key are deleted, and foreign ones and a paused Schedule stay', async () => {
  const options = { home: tempFolder(), namespace: 'default', disposable: true, say() {} };
  const first = await startTemporal(options);
  whenFinished(first.stop);
  const client = await keyless(first.address);
  const action = { type: 'startWorkflow', workflowType: 'tick', taskQueue: 'nobody' } as const;
  await client.schedule.create({ scheduleId: 'held', spec: {}, action, state: { paused: true } });
  for (const workflowId of ['graph-evolve:mei', 'graph-evolve:bo']) {
    await client.workflow.start('graphEvolve', { workflowId, taskQueue: 'nightloom' });
  }
  await client.workflow.start('renewal', { workflowId: 'billing:1', taskQueue: 'nightloom' });
  await client.workflow.start('sweep', { workflowId: 'foreign', taskQueue: 'nobody' });
  await client.workflow.getHandle('graph-evolve:bo').terminate();
  await until('all are listed', async () => (await workflowIds(client)).length === 4);
  await first.stop();
  rmSync(join(options.home, 'temporal/key'));

  const second = await startTemporal(options);
  whenFinished(second.stop);
  const again = await keyless(second.address);
  await again.workflow.start('sweep', { workflowId: 'later', taskQueue: 'nightloom' });
  await until('no user is named', async () => `${(await workflowIds(again)).sort()}` === 'billing:1,foreign,later');
  const stateOf = async (id) => (await again.workflow.getHandle(id).describe()).status.name;
  expect([await stateOf('billing:1'), await stateOf('foreign')]).toEqual(['TERMINATED', 'RUNNING']);
  expect((await again.schedule.getHandle('held').describe()).state.paused).toBe(true);
});
