import { backlogOf, findJob, type Job, type JobHealth, readHealth, type Services } from '../../activities/catalogue.ts';
import { modelOf } from '../../core/settings.ts';
import { isSwitchedOff } from '../../core/user-settings.ts';
import { evolveStatus } from './evolve.ts';
import { requireUser } from './users.ts';

/** How the upkeep of one user's notes stands. Counts and error texts of all users together are the operator's alone. */
export async function readUserStatus(services: Services, user: string, only?: string) {
  const { db, jobs: catalogue, settings } = services;
  if (only !== undefined) findJob(catalogue, only);
  const { settings: choices } = await requireUser(services, user);
  const [health, graph] = await Promise.all([readHealth(services), evolveStatus(services, user)]);

  async function statusOf({ name, healthy, backlog, last_success_at, next_run_at }: JobHealth) {
    const job = findJob(catalogue, name);
    const own = async () =>
      job.perUser
        ? health.graphs
            .filter((each) => each.user === user)
            .reduce((sum, each) => sum + Math.max(1, each.chunks_owed), 0)
        : (await backlogOf(services, job, job.steps, { user, since: null, explicit: false })).items;
    const waiting = backlog ? await own() : backlog;
    return { name, enabled: !isSwitchedOff(choices, job.switches), healthy, waiting, last_success_at, next_run_at };
  }

  const jobs = [];
  for (const job of health.jobs.filter(({ name }) => name === (only ?? name))) jobs.push(await statusOf(job));
  const ownModel = async ({ name, perUser }: Job) => (await perUser?.modelOf(db, user)) ?? modelOf(settings, name);
  const models = await Promise.all(catalogue.map(ownModel));
  const absence = health.model.absences.find(({ model }) => models.includes(model));
  const model_problem = health.model.pause ? 'The operator has paused all model work.' : (absence?.reason ?? null);
  return { checked_at: health.checked_at, model_problem, graph, jobs };
}
