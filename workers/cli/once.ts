import type { Services } from '../../activities/services.ts';
import { type RunReport, runJob } from '../../features/jobs/index.ts';
import { ROLES } from '../../models/encoders/catalogue.ts';
import { listUsers } from '../../platform/db/users.ts';
import { columns } from '../../platform/system/terminal.ts';
import { combinedResult } from '../../workflows/rules/run.ts';
import { servedJobs } from '../jobs.ts';
import { describeSize, type GraphSize, graphSize } from './builds.ts';

/** Somebody who never stops writing must not keep it running. */
const MOST_ROUNDS = 4;
const USERS_AT_ONCE = 500;

export type Summary = GraphSize & { jobs: Record<string, RunReport> };

/** One job's results give the others work, so they all run again until a round has done nothing. */
async function runEverything(services: Services, signal: AbortSignal): Promise<Summary['jobs']> {
  const served = servedJobs(services.jobs, services.settings);
  const reports: Summary['jobs'] = {};

  async function run({ name }: { name: string }) {
    const [report, before] = [await runJob(services, name, { wait: true, signal }), reports[name]];
    // A later round tries again whatever an earlier one left, so only work that was done carries over.
    const done = before?.processed ? [{ ...before, outcome: 'done' as const, failed: 0, reason: null }] : [];
    reports[name] = combinedResult({ ...report, rescued: report.rescued + (before?.rescued ?? 0) }, done) ?? report;
    return report.processed;
  }

  // A review is sent only once, so it waits for the duplicates and the graph.
  const ordinary = served.filter((job) => job.supports !== 'all');
  const phases = [ordinary.filter((job) => job.shape !== 'review'), ordinary.filter((job) => job.shape === 'review')];
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const processed: number[] = [];
    for (const phase of phases) processed.push(...(await Promise.all(phase.map(run))));
    if (!processed.some(Boolean)) break;
  }
  for (const job of served.filter((each) => each.supports === 'all')) await run(job);
  return Object.fromEntries(served.map(({ name }) => [name, reports[name] as RunReport]));
}

async function* everyUser({ db }: Services): AsyncGenerator<string> {
  for (let after: string | undefined = ''; after !== undefined; ) {
    const ids: string[] = (await listUsers(db, after, USERS_AT_ONCE)).map(({ id }) => id);
    yield* ids;
    after = ids.at(-1);
  }
}

/** Does all that is due. The sizes are those of the user's graph, or of all graphs together. */
export async function doAllThatIsDue(
  services: Services,
  user: string | undefined,
  signal: AbortSignal,
): Promise<Summary> {
  // The watch on the encoders says why, if this fails.
  for (const role of ROLES) await services.encoders.fetch(role, signal).catch(() => {});
  const jobs = await runEverything(services, signal);
  const total = { notes: 0, nodes: 0, edges: 0 };
  for await (const id of user === undefined ? everyUser(services) : [user]) {
    const size = await graphSize(services, id);
    for (const field of ['notes', 'nodes', 'edges'] as const) total[field] += size[field];
  }
  return { ...total, jobs };
}

export function describeSummary({ jobs, ...size }: Summary): string[] {
  const rows = Object.entries(jobs).map(([name, { outcome, processed, failed }]) => [name, outcome, processed, failed]);
  const reasons = new Set(Object.values(jobs).flatMap(({ reason }) => reason ?? []));
  return [
    ...columns([['JOB', 'OUTCOME', 'DONE', 'FAILED'], ...rows]),
    ...reasons,
    `The graph has ${describeSize(size)}.`,
  ];
}
