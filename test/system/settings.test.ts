import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CATALOGUE } from '../../workers/features.ts';
import { jobWarnings, loadJobs, servedJobs } from '../../workers/jobs.ts';
import { readSettings } from '../../workers/settings.ts';
import { tempFolder } from '../support/servers.ts';

test('the defaults are the documented ones, and an empty value is none', () => {
  expect(readSettings({ NIGHTLOOM_PORT: '', DATABASE_URL: ' ', NIGHTLOOM_JOBS: '' })).toMatchObject({
    host: '127.0.0.1',
    port: 7723,
    databaseUrl: undefined,
    jobs: undefined,
    model: 'qwen3.5:0.8b',
    modelSlots: 2,
    modelQueueTimeoutMs: 120_000,
    evolve: { quietMs: 300_000, minIntervalMs: 1_800_000, maxWaitMs: 7_200_000 },
    startupDelayMs: 120_000,
    sweepIntervalMs: 3_600_000,
    allowPrivateUrls: false,
  });
});

test.each([
  ['NIGHTLOOM_PORT', '70000'],
  ['NIGHTLOOM_EVOLVE_QUIET', '300'],
  ['NIGHTLOOM_SWEEP_INTERVAL', '0'],
  ['NIGHTLOOM_TIMEZONE', 'Mars/Olympus'],
  ['NIGHTLOOM_BACKLOG_HOURS', '22-7'],
  ['NIGHTLOOM_MODEL', 'gpt-oss:120b-cloud'],
  ['NIGHTLOOM_MODEL_AUTOTAG', 'glm:cloud'],
  ['NIGHTLOOM_MODEL_SLOTS', '0'],
  ['NIGHTLOOM_ALLOW_PRIVATE_URLS', 'maybe'],
  ['DATABASE_URL', 'mysql://root:hunter2@db/app'],
  ['TEMPORAL_ADDRESS', 'http://temporal/x'],
  ['OLLAMA_HOST', 'ftp://box'],
])('%s=%s is refused by name', (name, value) => {
  expect(() => readSettings({ [name]: value })).toThrow(
    expect.objectContaining({ kind: 'usage', message: expect.stringContaining(name) }),
  );
});

test('all bad settings are named at once, and none is quoted', () => {
  const read = () =>
    readSettings({ NIGHTLOOM_PORT: 'x', DATABASE_URL: 'hunter2', NIGHTLOOM_WEBHOOK_URL: 'https://example.com' });
  expect(read).toThrow(/NIGHTLOOM_PORT.*DATABASE_URL.*NIGHTLOOM_WEBHOOK_SECRET/s);
  expect(read).not.toThrow(/hunter2/);
});

test("a job's own model is not confused with the gate's settings", () => {
  const settings = readSettings({ NIGHTLOOM_MODEL_GRAPH_EVOLVE: 'llama3.2', NIGHTLOOM_MODEL_SLOTS: '3' });
  expect(settings.jobModels).toEqual({ 'graph-evolve': 'llama3.2' });
});

test('an unknown job gets a warning that lists the known ones', () => {
  const settings = readSettings({ NIGHTLOOM_JOBS: 'autotag, autotagg', NIGHTLOOM_MODEL_GRAPH: 'llama3.2' });
  expect(jobWarnings(CATALOGUE, settings)).toEqual([
    expect.stringMatching(/^NIGHTLOOM_JOBS: .*"autotagg".*wiki-lint/),
    expect.stringMatching(/^NIGHTLOOM_MODEL_GRAPH: .*graph-evolve/),
  ]);
  expect(servedJobs(CATALOGUE, settings).map((job) => job.name)).toEqual(['autotag', 'notification-delivery']);
});

test.each([
  ['is missing', undefined, /neither a file nor an installed package/],
  ['throws', 'throw new Error("no config")', /could not be loaded: no config/],
  ['holds no job', 'export const answer = 42', /exports no job/],
  [
    'declares one wrongly',
    'export default { name: "mine", summary: "x", triggers: {}, steps: [] }',
    /mine is not declared rightly/,
  ],
  [
    'takes a name',
    'export default { name: "autotag", summary: "x", triggers: { every: "1h" }, steps: [{ name: "a", executor: "sql", run() {} }] }',
    /name is taken/,
  ],
])('a job module that %s is refused with the cause', async (_, source, message) => {
  const path = join(tempFolder(), 'jobs.mjs');
  if (source) writeFileSync(path, source);
  await expect(loadJobs(readSettings({ NIGHTLOOM_JOB_MODULES: path }))).rejects.toThrow(message);
});
