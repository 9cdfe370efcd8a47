import { Problem } from '../core/problem.ts';
import type { Job } from './job.ts';
import { autotag } from './jobs/autotag.ts';
import { billing } from './jobs/billing.ts';
import { blog } from './jobs/blog.ts';
import { dailyReport } from './jobs/daily-report.ts';
import { dailyReview } from './jobs/daily-review.ts';
import { dedupe } from './jobs/dedupe.ts';
import { digestFiles } from './jobs/digest-files.ts';
import { embeddingBackfill } from './jobs/embedding-backfill.ts';
import { graphEvolve } from './jobs/graph-evolve.ts';
import { memoryConsolidation } from './jobs/memory-consolidation.ts';
import { notificationDelivery } from './jobs/notification-delivery.ts';
import { oplogGc } from './jobs/oplog-gc.ts';
import { pluginSync } from './jobs/plugin-sync.ts';
import { rss } from './jobs/rss.ts';
import { scheduledMessage } from './jobs/scheduled-message.ts';
import { scheduledTask } from './jobs/scheduled-task.ts';
import { searchIndex } from './jobs/search-index.ts';
import { dailySummary, monthlySummary, weeklySummary } from './jobs/summaries.ts';
import { tableBackfill } from './jobs/table-backfill.ts';
import { tagSweep } from './jobs/tag-sweep.ts';
import { titleBackfill } from './jobs/title-backfill.ts';
import { todoReminder } from './jobs/todo-reminder.ts';
import { watchdog } from './jobs/watchdog.ts';
import { weeklyReview } from './jobs/weekly-review.ts';
import { wikiLint } from './jobs/wiki-lint.ts';

export { endRenewal, reportAbandonedCharge } from './billing/departure.ts';
export { type Books, chargeKey, recordAnswer } from './billing/outcomes.ts';
export { dryRun } from './dry-run.ts';
export { executorsFor, requireExecutor } from './executors.ts';
export { endWorkflowsOf } from './farewell.ts';
export { reasoningRefusal } from './gate.ts';
export { extractorOf, graphRecipe } from './graph/extract.ts';
export * from './health/outage.ts';
export * from './health/report.ts';
export { type Job, usesModel } from './job.ts';
export { graphEvolve } from './jobs/graph-evolve.ts';
export { oplogGc } from './jobs/oplog-gc.ts';
export { indexChanges } from './keyword-index.ts';
export type { Services } from './services.ts';
export { backlogOf } from './worklist.ts';

/** Jobs that share a lane run in this order. */
export const CATALOGUE: readonly Job[] = [
  // One job to a line.
  graphEvolve,
  searchIndex,
  embeddingBackfill,
  autotag,
  titleBackfill,
  wikiLint,
  tagSweep,
  tableBackfill,
  dailyReview,
  weeklyReview,
  dedupe,
  dailySummary,
  weeklySummary,
  monthlySummary,
  digestFiles,
  billing,
  rss,
  pluginSync,
  todoReminder,
  scheduledMessage,
  scheduledTask,
  memoryConsolidation,
  blog,
  dailyReport,
  oplogGc,
  watchdog,
  notificationDelivery,
];

export function unknownJob(jobs: readonly Job[], name: string): string {
  return `There is no job named ${JSON.stringify(name)}. The jobs are ${jobs.map((job) => job.name).join(', ')}.`;
}

export function findJob(jobs: readonly Job[], name: string): Job {
  const job = jobs.find((each) => each.name === name);
  if (!job) throw new Problem('not_found', unknownJob(jobs, name));
  return job;
}
