import { readFile } from 'node:fs/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { listSpans } from '../../activities/store/uptime.ts';
import { graphEvolve } from '../../features/graph/job.ts';
import { PROBLEM_KINDS } from '../../features/monitoring/health/problems.ts';
import { readHealth } from '../../features/monitoring/health/report.ts';
import { renderMetrics } from '../../features/monitoring/metrics.ts';
import { sql } from '../../platform/db/database.ts';
import { createLog } from '../../platform/log.ts';
import { packagePath } from '../../platform/package-root.ts';
import { recordUptime } from '../../workers/uptime.ts';
import { wire } from '../../workers/wiring.ts';
import { chore, startWatched } from '../support/health.ts';
import { freePort, privateDatabase, until, whenFinished } from '../support/servers.ts';

const NOTES = { due: () => sql`SELECT user_id, key AS item, body_hash AS input_hash FROM nightloom.notes` };

/** Another process's view of the same service, with a server's address changed. */
function onlooker(app, { databaseUrl = app.env.DATABASE_URL, address = app.env.TEMPORAL_ADDRESS }) {
  const temporal = { address, namespace: app.env.TEMPORAL_NAMESPACE, embedded: true };
  const wiring = wire(app.services.settings, app.services.jobs, { databaseUrl, temporal });
  whenFinished(wiring.close);
  return wiring.services;
}

const series = (text: string) =>
  Object.fromEntries([...text.matchAll(/^(nightloom\S+) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]));

describe('GET /v1/jobs', () => {
  test('shows what is due, what ran and when it runs next, a page at a time', async () => {
    const app = await startWatched([chore(NOTES).job], { temporal: true });
    await app.write('mei', { 'a.md': 'Tea.', 'b.md': 'More tea.' });
    const { body: first } = await app.http('GET', '/v1/jobs?limit=1');
    expect(first.items).toMatchObject([
      { name: 'chore', healthy: true, last_run: null, last_success_at: null, backlog: 2 },
    ]);
    expect(Date.parse(first.items[0].next_run_at)).toBeGreaterThan(Date.now());
    const { body: second } = await app.http('GET', `/v1/jobs?limit=1&cursor=${first.next}`);
    expect(second).toMatchObject({ items: [{ name: 'watchdog' }], next: null });

    await app.run('chore');
    expect((await app.http('GET', '/v1/jobs')).body.items[0]).toMatchObject({
      last_run: { outcome: 'done', processed: 2 },
      last_success_at: expect.any(String),
      backlog: 0,
    });
  });

  test("gives no backlog for a job whose query fails, and the others' as usual", async () => {
    const app = await startWatched([chore({ due: () => sql`SELECT item FROM no_such_table` }).job]);
    expect((await app.http('GET', '/v1/jobs')).body.items).toMatchObject([{ backlog: null }, { backlog: 0 }]);
  });

  test('and /v1/health and /metrics need a token', async () => {
    const app = await startWatched([]);
    for (const path of ['/v1/jobs', '/v1/health', '/metrics']) {
      expect((await app.http('GET', path, undefined, null)).status).toBe(401);
      expect((await app.http('GET', path)).status).toBe(200);
    }
  });
});

test('a build under way shows its chunks, the time left and its progress', async () => {
  const app = await startWatched([graphEvolve], { env: { NIGHTLOOM_MODEL_SLOTS: '1' } });
  app.ollama.script((_, call) => (call > 1 ? 'hang' : undefined));
  await app.write('mei', { a: 'Django uses Python.', b: 'Sidekiq uses Redis.', c: 'Deno uses Rust.' });
  await until('a chunk is done', () => app.db.first(sql`SELECT FROM nightloom.job_runs WHERE progress_at IS NOT NULL`));
  const [graph] = (await readHealth(app.services)).graphs;
  expect(graph.chunks_owed).toBeGreaterThanOrEqual(2);
  expect(graph.time_left_ms).toBeGreaterThan(0);
  app.ollama.script(undefined);
  await app.ollama.close();
});

test('with the workers stopped and Temporal away, the report says both and still counts the backlog', async () => {
  const app = await startWatched([chore(NOTES).job]);
  await app.stop();
  await app.write('mei', { 'a.md': 'Tea.' });
  const services = onlooker(app, { address: `127.0.0.1:${await freePort()}` });
  expect(await readHealth(services)).toMatchObject({
    problems: [{ key: 'no-worker' }, { key: 'temporal-away' }],
    outbox: { rows: 1 },
    jobs: [{ healthy: false, backlog: 1, paused: null }, { healthy: false }],
  });
});

describe('/metrics', () => {
  test('counts model calls, and loses none when runs are pruned', async () => {
    const app = await startWatched([graphEvolve]);
    await app.write('mei', { 'a.md': 'Django uses Python.' });
    await app.run('graph-evolve');
    await app.db.run(sql`DELETE FROM nightloom.job_runs`);
    const { body, headers } = await app.http('GET', '/metrics');
    expect(headers.get('content-type')).toMatch(/^text\/plain/);
    const figures = series(body);
    const model = '{job_name="graph-evolve",model="qwen3.5:0.8b"}';
    expect(figures[`nightloom_model_calls_total${model}`]).toBe(app.ollama.calls.length);
    expect(figures[`nightloom_model_prompt_tokens_total${model}`]).toBeGreaterThan(0);
    expect(figures['nightloom_job_last_success_timestamp_seconds{job_name="graph-evolve"}']).toBeGreaterThan(0);
    expect(figures).toMatchObject({ nightloom_workers: 1, 'nightloom_job_backlog{job_name="graph-evolve"}': 0 });
  });

  test('shows each problem, and says so when Postgres is away', async () => {
    const app = await startWatched([], { temporal: true });
    await app.stop();
    expect(series(await renderMetrics(onlooker(app, {})))).toMatchObject({
      'nightloom_problem{key="no-worker",kind="no-worker",job_name=""}': 1,
    });
    const databaseUrl = `postgres://127.0.0.1:${await freePort()}/none`;
    expect(series(await renderMetrics(onlooker(app, { databaseUrl })))).toEqual({ nightloom_postgres_up: 0 });
  });

  test('exports every metric that the alert rules name, and the rules cover every kind of problem', async () => {
    const app = await startWatched([]);
    const { body } = await app.http('GET', '/metrics');
    const { groups } = parse(await readFile(packagePath('deploy/prometheus/alerts.yml'), 'utf8'));
    const expressions = groups.flatMap(({ rules }) => rules.map(({ expr }) => expr)).join('\n');
    const names = expressions.match(/nightloom_\w+/g);
    expect(names.length).toBeGreaterThan(0);
    for (const name of names) expect(body).toContain(`# TYPE ${name} `);
    const kinds = [...expressions.matchAll(/kind=~"(.*?)"/g)].flatMap(([, list]) => list.split('|'));
    expect(kinds.sort()).toEqual([...PROBLEM_KINDS].sort());
  });
});

describe('uptime', () => {
  async function recording() {
    const { db } = await privateDatabase();
    const clock = { slept: 0, sleeps: () => clock.slept };
    const services: any = { db, clock, jobs: [], settings: { watchdogIntervalMs: 80 }, log: createLog('silent') };
    onTestFinished(recordUptime(services, { scheduler: true }).stop);
    await until('a span grows', async () => (await listSpans(db)).some(({ from, to }) => to > from));
    const split = () =>
      until('a new span has taken over', async () => {
        const spans = (await listSpans(db)).sort((a, b) => a.from - b.from);
        return spans.length === 2 && !spans[0].live && spans[1].live && spans;
      });
    return { db, clock, split };
  }

  test('leaves a gap where the process slept', async () => {
    const { clock, split } = await recording();
    clock.slept++;
    const [before, after] = await split();
    expect(after.from).toBeGreaterThan(before.to);
  });

  test('is not stretched over a silence that the process did not notice', async () => {
    const { db, split } = await recording();
    await db.run(sql`
      UPDATE nightloom.uptime_spans SET started_at = started_at - interval '1 hour', seen_at = seen_at - interval '1 hour'`);
    const [before, after] = await split();
    expect(after.from - before.to).toBeGreaterThanOrEqual(3_600_000);
  });
});
