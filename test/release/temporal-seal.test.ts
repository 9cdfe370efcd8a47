import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runProgram } from '../../workers/servers/programs.ts';
import { startTemporal } from '../../workers/servers/temporal.ts';
import { temporalProgram } from '../../workers/servers/temporal-program.ts';
import { nightloom, serve } from '../support/command-line.ts';
import { keyless, workflowIds } from '../support/keyless-temporal.ts';
import { SHORT_WAITS } from '../support/nightloom.ts';
import { startScriptedOllama } from '../support/scripted-ollama.ts';
import { privateDatabase, tempFolder, until, whenFinished } from '../support/servers.ts';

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
