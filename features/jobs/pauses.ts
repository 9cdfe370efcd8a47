import { findJob, usesModel } from '../../activities/job.ts';
import type { Services } from '../../activities/services.ts';
import * as models from '../../models/store.ts';
import { oweWakeup, oweWakeups } from '../../platform/db/wakeups.ts';
import { throwTemporalUnavailable } from '../../platform/time/deadline.ts';

export interface ModelPause {
  paused: boolean;
  /** Null for a pause that lasts until it is lifted. */
  until: Date | null;
}

async function setPaused({ jobs, dispatcher }: Services, name: string, paused: boolean) {
  const job = findJob(jobs, name).name;
  await dispatcher.setPaused(job, paused).catch(throwTemporalUnavailable);
  return { job, paused };
}

/** Pauses the job's Schedule, which holds all of its runs but those that a person asks for. */
export function pauseJob(services: Services, name: string) {
  return setPaused(services, name, true);
}

/** What the pause held back is taken up at once. */
export async function resumeJob(services: Services, name: string) {
  const state = await setPaused(services, name, false);
  await oweWakeup(services.db, name, 'retry');
  services.nudge();
  return state;
}

export async function readModelPause({ db }: Services): Promise<ModelPause> {
  const pause = await models.modelPause(db);
  return { paused: pause !== undefined, until: pause?.until ?? null };
}

export async function pauseModel(services: Services, forMs?: number): Promise<ModelPause> {
  await models.pauseModel(services.db, forMs);
  return readModelPause(services);
}

export async function resumeModel(services: Services): Promise<ModelPause> {
  await services.db.transaction(async (tx) => {
    await models.resumeModel(tx);
    for (const job of services.jobs.filter(usesModel)) {
      if (job.keyed?.perUser) await oweWakeups(tx, job.name, 'retry', job.keyed?.perUser.waitingForModel);
      else await oweWakeup(tx, job.name, 'retry');
    }
  });
  services.nudge();
  return { paused: false, until: null };
}
