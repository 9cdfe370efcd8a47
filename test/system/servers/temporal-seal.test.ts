import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';
import { expect, test } from 'vitest';
import { runProgram } from '../../../workers/servers/programs.ts';
import { startTemporal } from '../../../workers/servers/temporal.ts';
import { temporalProgram } from '../../../workers/servers/temporal-program.ts';
import { newSealKey, pseudonym, sealedPayloads } from '../../../workers/servers/temporal-seal.ts';
import { nightloom, serve } from '../../support/command-line.ts';
import { SHORT_WAITS } from '../../support/nightloom.ts';
import { startScriptedOllama } from '../../support/scripted-ollama.ts';
import { privateDatabase, tempFolder, until, whenFinished } from '../../support/servers.ts';

const toPayload = (value) => defaultPayloadConverter.toPayload(value);
const fromPayload = (payload) => defaultPayloadConverter.fromPayload(payload);
const codecOf = (key) => sealedPayloads(key).payloadCodecs[0];

/** As any account on the machine can connect: without the key. */
async function keyless(address) {
  const connection = await Connection.connect({ address });
  whenFinished(() => connection.close());
  return new Client({ connection });
}

async function workflowIds(client) {
  const ids = [];
  for await (const { workflowId } of client.workflow.list()) ids.push(workflowId);
  return ids;
}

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

test('workflows from before the key are deleted, and a paused Schedule stays paused', async () => {
  const options = { home: tempFolder(), namespace: 'default', disposable: true, say() {} };
  const first = await startTemporal(options);
  whenFinished(first.stop);
  const client = await keyless(first.address);
  const action = { type: 'startWorkflow', workflowType: 'tick', taskQueue: 'nobody' } as const;
  await client.schedule.create({ scheduleId: 'held', spec: {}, action, state: { paused: true } });
  for (const workflowId of ['graph-evolve:mei', 'graph-evolve:bo']) {
    await client.workflow.start('wait', { workflowId, taskQueue: 'nobody' });
  }
  await client.workflow.getHandle('graph-evolve:bo').terminate();
  await until('both are listed', async () => (await workflowIds(client)).length === 2);
  await first.stop();
  rmSync(join(options.home, 'temporal/key'));

  const second = await startTemporal(options);
  whenFinished(second.stop);
  const again = await keyless(second.address);
  await again.workflow.start('wait', { workflowId: 'later', taskQueue: 'nobody' });
  await until('only the later one is left', async () => `${await workflowIds(again)}` === 'later');
  expect((await again.schedule.getHandle('held').describe()).state.paused).toBe(true);
});

test('the embedded Temporal names nobody, serves its owner, and is filled again when its folder is deleted', async () => {
  const [home, { url }, ollama] = [tempFolder(), await privateDatabase(), await startScriptedOllama({})];
  whenFinished(ollama.close);
  // Takes ports that are free, and leaves the usual ones to others.
  await (await startTemporal({ home, namespace: 'default', disposable: true, say() {} })).stop();
  const jobs = { NIGHTLOOM_JOBS: 'graph-evolve,wiki-lint' };
  const env = { ...SHORT_WAITS, ...jobs, NIGHTLOOM_HOME: home, DATABASE_URL: url, OLLAMA_HOST: ollama.url };
  const { http, info } = await serve(['up'], env);
  const evolve = async () => (await http('GET', '/v1/users/meiling/evolve')).body;
  const write = (key) =>
    http('PUT', `/v1/users/meiling/notes/${key}`, { body: `Oolong uses Charcoal. See [[no${key}]].` });
  await write('teapot.md');
  await until('the graph is built', async () => (await evolve()).builds > 0);
  expect((await nightloom(['run', 'wiki-lint', '--user', 'meiling'], env)).status).toBe(0);

  const client = await keyless(info.temporal);
  const { workflow_id } = await evolve();
  await until('both are listed', async () => {
    const ids = await workflowIds(client);
    return ids.includes(workflow_id) && ids.some((id) => id.startsWith('job:'));
  });
  for (const id of await workflowIds(client)) {
    const history = await client.workflow.getHandle(id).fetchHistory();
    const bytes = Buffer.from((history.constructor as any).encode(history).finish());
    expect(id + bytes.toString('latin1')).not.toMatch(/meiling|teapot/);
  }
  const query = ['workflow', 'query', '--address', info.temporal, '--workflow-id', workflow_id, '--name', 'status'];
  const { stdout } = await runProgram(await temporalProgram(() => {}), query, { env: { HOME: home } });
  expect(stdout).toMatch(/"builds":[1-9]/);
  const elsewhere = await nightloom(['worker'], {
    ...env,
    NIGHTLOOM_HOME: tempFolder(),
    TEMPORAL_ADDRESS: info.temporal,
  });
  expect(elsewhere.stderr).toContain('only that home has its key');

  const { builds } = await evolve();
  rmSync(join(home, 'temporal'), { recursive: true });
  process.kill(JSON.parse(readFileSync(join(home, 'run/temporal.json'), 'utf8')).server.pid, 'SIGKILL');
  const lint = client.schedule.getHandle('nightloom-wiki-lint');
  await until('the Schedules are back', () => lint.describe().catch(() => false));
  await write('kettle.md');
  await until('the graph is built again', async () => (await evolve()).builds > builds);
});
