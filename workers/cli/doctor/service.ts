import { usesModel } from '../../../activities/job.ts';
import type { Services } from '../../../activities/services.ts';
import { graphEvolve } from '../../../features/graph/index.ts';
import type { ProblemKind } from '../../../features/monitoring/index.ts';
import { describePostgres, type Health, readHealth } from '../../../features/monitoring/index.ts';
import { checkPostgresVersion } from '../../../platform/db/migrate.ts';
import { messageOf } from '../../../platform/problem.ts';
import type { Lifetime } from '../../../platform/system/lifetime.ts';
import { count } from '../../../platform/system/terminal.ts';
import { MODEL_QUEUE } from '../../../workflows/contract.ts';
import { GRAPHIFY_QUEUE } from '../../../workflows/graph/contract.ts';
import { connect } from '../connection.ts';
import { type Check, failed, ok, skipped } from './check.ts';

const START = 'Start Nightloom with `nightloom up`.';
const unchecked = (why: string) => ['temporal', 'workers', 'trigger', 'schedules'].map((name) => skipped(name, why));

async function healthChecks({ dispatcher, jobs, settings }: Services, health: Health): Promise<Check[]> {
  const named = new Set<ProblemKind>();
  const unless = (kind: ProblemKind, otherwise: Check) => {
    named.add(kind);
    const found = health.problems.filter((problem) => problem.kind === kind);
    return found.length > 0 ? found.map(({ what, mend }) => failed(otherwise.name, what, mend)) : [otherwise];
  };
  const needsQueue = health.temporal && jobs.some((job, index) => usesModel(job) && health.jobs[index]?.served);
  const buildsGraphs = health.temporal && health.jobs[jobs.indexOf(graphEvolve)]?.served;
  const unpolled = async (queue: string, whose: string) =>
    (await dispatcher.isPolled(queue).catch(() => true))
      ? undefined
      : failed('workers', `No worker polls ${whose} queue.`, `Run \`nightloom worker --queue ${queue}\`.`);
  const workers =
    (needsQueue && (await unpolled(MODEL_QUEUE, "the model's"))) ||
    (buildsGraphs && settings.graphifyProgram && (await unpolled(GRAPHIFY_QUEUE, "graphify's"))) ||
    ok('workers', `${count(health.workers, 'worker')} running`);
  const schedules =
    health.temporal && health.scheduler
      ? ok('schedules', 'Every job that is served has one.')
      : skipped('schedules', health.temporal ? 'No scheduler is running.' : 'It needs Temporal.');
  const checks = [
    ...unless('temporal-away', health.temporal ? ok('temporal', 'It answers.') : skipped('temporal', 'It needs room.')),
    ...unless('no-worker', workers),
    ...unless('trigger-broken', ok('trigger', 'Writes to notes reach the outbox.')),
    ...unless('schedule-gone', schedules),
  ];
  const others = health.problems.filter(({ kind }) => !named.has(kind));
  return [...checks, ...others.map(({ kind, what, mend }) => failed(kind, what, mend))];
}

/** Changes nothing in the database, and so does not migrate it. */
export async function checkService(lifetime: Lifetime): Promise<Check[]> {
  const checks: Check[] = [];
  try {
    const { services } = await connect(lifetime, { untouched: true });
    await checkPostgresVersion(services.db);
    const postgres = await describePostgres(services.db);
    checks.push(ok('postgres', `${postgres.pglite ? 'PGlite' : 'PostgreSQL'} ${postgres.version}`));
    if (postgres.migrated) return [...checks, ...(await healthChecks(services, await readHealth(services)))];
    checks.push(failed('schema', "The database lacks Nightloom's tables.", START));
  } catch (error) {
    const mend = process.env.DATABASE_URL ? 'Check DATABASE_URL, and that the server is running.' : START;
    checks.push(failed(checks.length > 0 ? 'schema' : 'postgres', messageOf(error), mend));
  }
  return [...checks, ...unchecked('It needs the database.')];
}
