import { findJob, type Job } from '../../../activities/job.ts';
import type { Services } from '../../../activities/services.ts';
import { backlogOf } from '../../../activities/worklist.ts';
import { requireUser } from '../../../platform/db/users.ts';
import { modelOf } from '../../../platform/settings.ts';
import { isSwitchedOff } from '../../../platform/user-settings.ts';
import { evolveStatus } from '../../graph/index.ts';
import { type JobHealth, readHealth } from './report.ts';

/** How the upkeep of one user's notes stands. Counts and error texts of all users together are the operator's alone. */
export async function readUserStatus(services: Services, user: string, only?: string) {
  const { db, jobs: catalogue, settings } = services;
  if (only !== undefined) findJob(catalogue, only);
  const { settings: choices } = await requireUser(services, user);
  const [health, graph] = await Promise.all([readHealth(services), evolveStatus(services, user)]);

  async function statusOf({ name, healthy, backlog, last_success_at, next_run_at }: JobHealth) {
    const job = findJob(catalogue, name);
    const own = async () =>
      job.keyed?.perUser
        ? health.graphs
            .filter((each) => each.user === user)
            .reduce((sum, each) => sum + Math.max(1, each.chunks_owed), 0)
        : (await backlogOf(services, job, job.steps, { user, since: null, explicit: false })).items;
    const waiting = backlog ? await own() : backlog;
    return { name, enabled: !isSwitchedOff(choices, job.switches), healthy, waiting, last_success_at, next_run_at };
  }

  const jobs = [];
  for (const job of health.jobs.filter(({ name }) => name === (only ?? name))) jobs.push(await statusOf(job));
  const ownModel = async ({ name, keyed }: Job) => (await keyed?.perUser?.modelOf(db, user)) ?? modelOf(settings, name);
  const models = await Promise.all(catalogue.map(ownModel));
  const absence = health.model.absences.find(({ model }) => models.includes(model));
  const model_problem = health.model.pause ? 'The operator has paused all model work.' : (absence?.reason ?? null);
  return { checked_at: health.checked_at, model_problem, graph, jobs };
}
