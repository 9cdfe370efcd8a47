import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DateTime } from 'luxon';
import { expect, test } from 'vitest';
import { defineJob } from '../../activities/job.ts';
import { boundsOf, reportedDays } from '../../features/monitoring/reports/daily-report.ts';
import { dailyReport } from '../../features/monitoring/reports/job.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { sql } from '../../platform/db/database.ts';
import { HOUR } from '../../workflows/rules/duration.ts';
import { nightloom } from '../support/command-line.ts';
import { zoneAtHour } from '../support/digests.ts';
import { startNightloom } from '../support/nightloom.ts';
import { until } from '../support/servers.ts';

const waiting = defineJob({
  name: 'waiting',
  summary: 'Has two items due.',
  triggers: { every: '3000d' },
  steps: [{ name: 'wait', executor: 'sql', due: () => sql`SELECT generate_series(1, 2) AS item`, run: async () => {} }],
});

/** A service for which it is noon, on a database that was made some days ago. */
async function serviceOfAge(days) {
  const zone = zoneAtHour(12);
  const app = await startNightloom({ jobs: [dailyReport, waiting], env: { NIGHTLOOM_TIMEZONE: zone } });
  const noon = (back) => DateTime.now().setZone(zone).minus({ days: back });
  await app.db.run(
    sql`UPDATE nightloom.system_configs SET updated_at = ${noon(days).toISO()} WHERE key = 'database_id'`,
  );
  return {
    ...app,
    noon: (back) => noon(back).toISO(),
    day: (back) => noon(back).toISODate(),
    folder: join(app.env.NIGHTLOOM_HOME, 'reports'),
    reports: async () => (await app.http('GET', '/v1/reports')).body.items,
  };
}

test('a day is due at 08:30, back to 14 days or the first day of the database', () => {
  const days = (now, more = {}) =>
    reportedDays({
      ...{ now: new Date(now), zone: 'Asia/Shanghai', databaseMadeAt: new Date('2020-01-01T00:00Z') },
      ...{ since: null, explicit: false, ...more },
    });
  expect(days('2026-03-20T08:29+08:00')).toEqual({ first: '2026-03-05', last: '2026-03-18' });
  const now = '2026-03-20T08:30+08:00';
  expect(days(now)).toEqual({ first: '2026-03-06', last: '2026-03-19' });
  expect(days('2026-03-20T00:01+08:00', { explicit: true }).last).toBe('2026-03-19');
  const young = { databaseMadeAt: new Date('2026-03-16T17:00Z') };
  expect(days(now, young).first).toBe('2026-03-17');
  expect(days(now, { ...young, since: '0026-03-01' }).first).toBe('2025-03-19');
  expect(days(now, { since: '2021-05-01' }).first).toBe('2021-05-01');
});

test('a day on which the clocks change has 23 or 25 hours', () => {
  const hours = (day) => {
    const { from, to } = boundsOf(day, 'America/New_York');
    return (to - from) / HOUR;
  };
  expect(['2027-03-14', '2027-11-07'].map(hours)).toEqual([23, 25]);
});

test("a report counts its own day's content, runs, model calls and removals, and holds nothing of a note", async () => {
  const app = await serviceOfAge(2);
  async function logOn(back) {
    await drainOutbox(app.db);
    await app.db.run(
      sql`UPDATE nightloom.sync_operations SET logged_at = ${app.noon(back)} WHERE logged_at > now() - interval '1h'`,
    );
  }
  await app.write('mei', { 'secret-a.md': 'Secret.', 'secret-b.md': 'Secret.' });
  await logOn(2);
  await app.write('mei', { 'secret-a.md': 'Secret, changed.', 'secret-c.md': 'Secret.' });
  await app.write('bo', { 'secret-a.md': 'Secret.' });
  await app.db.run(sql`DELETE FROM nightloom.notes WHERE key = 'secret-b.md'`);
  await logOn(1);
  await app.write('mei', { 'today.md': 'Secret.' });
  await app.db.run(sql`
    INSERT INTO nightloom.job_runs
      (key, job, workflow_id, triggers, seq, started_at, finished_at, outcome, processed, failed, rescued, counts, code, reason)
    SELECT key, job, job, '{}', 0, ${app.noon(1)}, now(), outcome, 3, failed, 1, counts::jsonb, code, 'Secret' FROM (VALUES
      ('1', 'tag-sweep', 'done', 0, '{"tags_removed": 2, "tags_dated": 7}', NULL),
      ('2', 'tag-sweep', 'failed', 4, '{"tags_removed": 1}', 'items_failed'),
      ('3', 'dedupe', 'deferred', 0, '{"marked": 5, "lifted": 0}', 'model_down')
    ) given (key, job, outcome, failed, counts, code)`);
  await app.db.run(
    sql`INSERT INTO nightloom.model_usage VALUES (${app.noon(1)}, 'dedupe', 'tiny', 6, 1, 900, 60, 65000, 20)`,
  );

  expect(await app.run('daily-report')).toMatchObject({ outcome: 'done' });
  const [report, before, ...rest] = await app.reports();
  expect(rest).toEqual([]);
  expect(before).toMatchObject({ date: app.day(2), content: { notes_added: 2, users: 1 }, jobs: [], models: [] });
  expect(report).toMatchObject({
    date: app.day(1),
    content: { notes_added: 2, notes_changed: 1, users: 2 },
    jobs: [
      { job: 'dedupe', runs: 1, deferred_runs: 1, codes: ['model_down'] },
      { job: 'tag-sweep', runs: 2, failed_runs: 1, processed: 6, failed: 4, rescued: 2 },
    ],
    backlogs: { jobs: [{ job: 'waiting', items: 2, set_aside: 0 }] },
  });
  expect(report.body).toContain(`Measured at ${app.day(0)}`);
  expect(report.body).toContain('| dedupe | tiny | 6 | 1 | 1m 5s | 20ms | 900 | 60 |');
  expect(report.body).toMatch(/- Notes deleted: 1\n- dedupe: marked: 5\n- tag-sweep: tags removed: 3\n$/);
  expect(JSON.stringify(report)).not.toMatch(/secret|mei/i);
  expect(readFileSync(join(app.folder, `${app.day(1)}.md`), 'utf8')).toBe(report.body);
  expect((await nightloom(['report'], app.env)).stdout).toBe(report.body);
  expect(await nightloom(['report', app.day(0)], app.env)).toMatchObject({ status: 2, stdout: '' });

  const { token } = (await app.http('POST', '/v1/users/mei/tokens')).body;
  expect((await app.http('GET', '/v1/reports', undefined, token)).status).toBe(403);
  expect((await app.http('GET', `/v1/reports/${app.day(2)}`)).body).toEqual(before);
});

test('a start after a long stop makes 14 reports, once, and `since` goes further', async () => {
  const first = await serviceOfAge(40);
  await first.stop();
  const app = await startNightloom({ on: first, jobs: [dailyReport], env: { NIGHTLOOM_STARTUP_DELAY: '100ms' } });
  await until('the oldest is filed', () => existsSync(join(first.folder, `${first.day(14)}.md`)));
  await app.run('daily-report');
  expect(await app.run('daily-report')).toMatchObject({ outcome: 'idle' });
  expect(readdirSync(first.folder)).toHaveLength(14);

  await app.run('daily-report', { since: first.day(32) });
  expect(readdirSync(first.folder)).toHaveLength(32);
  const page = (await app.http('GET', '/v1/reports?limit=31')).body;
  expect((await app.http('GET', `/v1/reports?cursor=${page.next}`)).body).toMatchObject({
    items: [{ date: first.day(32), runs_complete: false, body: expect.stringContaining('retention') }],
    next: null,
  });
});

test('a report that was stored and not written gets its file from the next run', async () => {
  const app = await serviceOfAge(1);
  writeFileSync(app.folder, 'In the way.');
  expect(await app.run('daily-report')).toMatchObject({ failed: expect.toSatisfy((failed) => failed > 0) });
  const [report] = await app.reports();
  rmSync(app.folder);
  await app.run('daily-report');
  expect(readFileSync(join(app.folder, `${app.day(1)}.md`), 'utf8')).toBe(report.body);
  expect(await app.reports()).toEqual([report]);
});
