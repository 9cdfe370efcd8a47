import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { graphEvolve } from '../../features/graph/job.ts';
import { pauseModel } from '../../models/store.ts';
import { sql } from '../../platform/db/database.ts';
import { scheduleId } from '../../workflows/contract.ts';
import { nightloom } from '../support/command-line.ts';
import { startWatched } from '../support/health.ts';
import { freePort, tempFolder } from '../support/servers.ts';

async function doctor(env) {
  const { status: code, stdout } = await nightloom(['doctor', '--json'], env);
  const failures = JSON.parse(stdout).checks.filter(({ state }) => state === 'failed');
  return { code, mends: Object.fromEntries(failures.map(({ name, mend }) => [name, mend])) };
}

const nobody = async () => `127.0.0.1:${await freePort()}`;

test('status shows what is owed and what is wrong when nothing is running', async () => {
  const app = await startWatched([graphEvolve], { model: { models: [] } });
  await app.write('mei', { 'a.md': 'Django uses Python.', 'b.md': '---\ntitle: [\n---\nSidekiq uses Redis.' });
  await app.run('graph-evolve');
  await app.stop();
  await pauseModel(app.db, undefined);
  await app.db.run(sql`
    WITH vault AS (INSERT INTO nightloom.vaults (user_id, folder, held) VALUES ('mei', '/notes', 'It looks empty.') RETURNING id)
    INSERT INTO nightloom.vault_problems SELECT id, n || '.md', 'Its encoding was guessed.', false
    FROM vault, generate_series(1, 11) n`);

  const env = { ...app.env, TEMPORAL_ADDRESS: await nobody() };
  const [text, json] = await Promise.all([nightloom(['status'], env), nightloom(['status', '--json'], env)]);
  expect(text.status).toBe(0);
  for (const words of [
    'No worker is running',
    'Temporal does not answer',
    'mei: 2 chunks',
    'ollama pull qwen3.5:0.8b',
    'Model work is paused',
    '/notes: It looks empty.',
    'and 3 more',
  ]) {
    expect(text.stdout).toContain(words);
  }
  const status = JSON.parse(json.stdout);
  expect(status).toMatchObject({ healthy: false, workers: 0, note_warnings: [{ user: 'mei', note: 'b.md' }] });
  expect(status.vaults[0].problems).toHaveLength(11);
});

describe('doctor', () => {
  test('passes a sound service, and names the mend for each thing that breaks', async () => {
    const app = await startWatched([graphEvolve], { temporal: true });
    expect(await doctor(app.env)).toEqual({ code: 0, mends: {} });

    app.ollama.models.length = 0;
    await app.db.run(sql`ALTER TABLE nightloom.notes DISABLE TRIGGER notes_outbox_delete`);
    await app.client.schedule.getHandle(scheduleId('graph-evolve')).delete();
    expect(await doctor(app.env)).toEqual({
      code: 1,
      mends: {
        trigger: expect.stringContaining('ENABLE TRIGGER notes_outbox_delete'),
        schedules: expect.stringContaining('Restart Nightloom'),
        model: expect.stringContaining('ollama pull qwen3.5:0.8b'),
      },
    });
  });

  test('works before the first start, and makes no home', async () => {
    const home = join(tempFolder(), 'home');
    expect(await doctor({ NIGHTLOOM_HOME: home, OLLAMA_HOST: await nobody() })).toEqual({
      code: 1,
      mends: { postgres: expect.stringContaining('nightloom up'), ollama: expect.stringContaining('ollama serve') },
    });
    expect(existsSync(home)).toBe(false);
  });

  test('names a bad setting', async () => {
    const env = { NIGHTLOOM_HOME: tempFolder(), OLLAMA_HOST: await nobody(), NIGHTLOOM_SWEEP_INTERVAL: 'often' };
    expect(await nightloom(['doctor'], env)).toMatchObject({
      status: 2,
      stdout: expect.stringMatching(/FAILED +settings.*NIGHTLOOM_SWEEP_INTERVAL/s),
    });
  });
});
