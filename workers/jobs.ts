import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { defineJob, isServed, type Job, type JobDeclaration, unknownJob } from '../activities/job.ts';
import { messageOf, Problem } from '../platform/problem.ts';
import type { Settings } from '../platform/settings.ts';
import { CATALOGUE } from './features.ts';
import { jobModelSetting } from './settings.ts';

/** A file from the working folder, else a package that is installed there. */
export function locateModule(name: string): string {
  if (existsSync(name)) return createRequire(import.meta.url).resolve(resolve(name));
  try {
    return createRequire(resolve('index.js')).resolve(name);
  } catch (cause) {
    throw new Problem(
      'usage',
      `NIGHTLOOM_JOB_MODULES names ${name}, which is neither a file nor an installed package.`,
      { cause },
    );
  }
}

async function jobsIn(name: string): Promise<Job[]> {
  const exported: Record<string, unknown> = await import(pathToFileURL(locateModule(name)).href).catch((cause) => {
    throw new Problem('usage', `The job module ${name} could not be loaded: ${messageOf(cause)}`, { cause });
  });
  const declared = exported.default
    ? [exported.default].flat()
    : Object.values(exported).filter((value) => Array.isArray((value as Job | null)?.steps));
  if (declared.length === 0) {
    throw new Problem('usage', `The job module ${name} exports no job. Its default export is a job or a list of jobs.`);
  }
  return declared.map((job) => defineJob(job as JobDeclaration));
}

/** The catalogue, then the operator's own jobs. */
export async function loadJobs({ jobModules }: Settings): Promise<Job[]> {
  const jobs = [...CATALOGUE];
  for (const name of jobModules) {
    for (const job of await jobsIn(name)) {
      if (jobs.some((known) => known.name === job.name)) {
        throw new Problem(
          'usage',
          `The job module ${name} declares ${job.name}, and that name is taken. Choose another.`,
        );
      }
      jobs.push(job);
    }
  }
  return jobs;
}

export function servedJobs(jobs: readonly Job[], settings: Settings): Job[] {
  return jobs.filter((job) => isServed(job, settings));
}

/** Settings that name a job that does not exist. */
export function jobWarnings(jobs: readonly Job[], settings: Settings): string[] {
  const named = [
    ...(settings.jobs ?? []).map((job) => ({ job, setting: 'NIGHTLOOM_JOBS' })),
    ...Object.keys(settings.jobModels).map((job) => ({ job, setting: jobModelSetting(job) })),
  ];
  return named
    .filter(({ job }) => !jobs.some(({ name }) => name === job))
    .map(({ job, setting }) => `${setting}: ${unknownJob(jobs, job)}`);
}
