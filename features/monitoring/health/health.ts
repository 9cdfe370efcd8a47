import type { Services } from '../../../activities/services.ts';
import { idPlace, type List, type ListQuery, readList } from '../../../platform/pagination.ts';
import { type JobHealth, readHealth } from './report.ts';

/** In catalogue order. */
export function listJobs(services: Services, query: ListQuery): Promise<List<JobHealth>> {
  return readList(
    query,
    idPlace,
    async (after = -1, limit) => (await readHealth(services)).jobs.slice(after + 1, after + 1 + limit),
    (job) => services.jobs.findIndex(({ name }) => name === job.name),
  );
}
