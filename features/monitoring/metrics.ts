import { Counter, Gauge, Registry } from 'prom-client';
import type { Services } from '../../activities/services.ts';
import { isConnectionLoss } from '../../platform/db/database.ts';
import { isUnavailable } from '../../platform/problem.ts';
import { SECOND } from '../../workflows/rules/duration.ts';
import { type ModelUsage, totalModelUsage } from './health/health-store.ts';
import { type Health, type JobHealth, readHealth } from './health/report.ts';

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

/** By name: the help text and the value. A value that is not known leaves its series out. */
type Figures<Source> = Record<string, [help: string, value: (source: Source) => number | boolean | null]>;

const OF_SERVICE: Figures<Health> = {
  temporal_up: ['Whether Temporal answers.', (health) => health.temporal],
  workers: ['Worker processes that are running.', (health) => health.workers],
  outbox_rows: ['Changes that wait for the relay.', ({ outbox }) => outbox.rows],
  outbox_lag_seconds: ['Age of the oldest change in the outbox.', ({ outbox }) => outbox.lag_ms / SECOND],
  rescued_changes: ['Changes of the last day that only a backstop found.', ({ outbox }) => outbox.rescued_last_day],
  model_paused: ['Whether model work is paused.', ({ model }) => model.pause !== null],
  models_away: [
    'Models that could not be used when last needed.',
    ({ model }) => model.absences.filter(({ optional }) => !optional).length,
  ],
  graphs_behind: ['Users whose graph is owed a build.', ({ graphs }) => graphs.length],
};

const OF_JOB: Figures<JobHealth> = {
  job_healthy: ['Whether no problem stops all jobs, names this one or keeps its model away.', (job) => job.healthy],
  job_paused: ["Whether the job's Schedule is paused.", (job) => job.paused],
  job_last_success_timestamp_seconds: [
    'When the job last succeeded; 0 if it never has.',
    (job) => Number(job.last_success_at) / SECOND,
  ],
  job_backlog: ['Items owed, without those set aside.', (job) => job.backlog],
  job_backlog_age_seconds: [
    'Time awake for which the oldest item has been due.',
    (job) => (job.backlog === null ? null : job.backlog_age_ms / SECOND),
  ],
  job_set_aside: ['Items set aside after repeated failures.', (job) => job.set_aside],
  job_rescued: ['Work rescued by the runs that began in the last day.', (job) => job.rescued_last_day],
  job_unsent_wakeups: ['Wake-ups that have not reached Temporal yet.', (job) => job.unsent_wakeups],
};

/** These come from `model_usage`, which is never pruned. What is counted from runs is a gauge, since they are. */
const OF_MODEL: Figures<ModelUsage> = {
  model_calls_total: ['Model calls.', (usage) => usage.calls],
  model_failures_total: ['Model calls that gave no usable answer.', (usage) => usage.failures],
  model_prompt_tokens_total: ['Tokens sent to the model.', (usage) => usage.promptTokens],
  model_answer_tokens_total: ['Tokens that the model generated.', (usage) => usage.answerTokens],
  model_call_seconds_total: ['Time spent in model calls.', (usage) => usage.callMs / SECOND],
  gate_wait_seconds_total: ['Time that calls waited at the model gate.', (usage) => usage.waitMs / SECOND],
};

async function readFigures(services: Services) {
  try {
    return { health: await readHealth(services), usage: await totalModelUsage(services.db) };
  } catch (error) {
    if (!isConnectionLoss(error) && !isUnavailable(error)) throw error;
    return undefined;
  }
}

/** Prometheus text. It is all read from Postgres, so every process gives the same figures and a restart resets none. */
export async function renderMetrics(services: Services): Promise<string> {
  const registry = new Registry();

  function add<Source>(figures: Figures<Source>, sources: Source[], labelNames: (keyof Source & string)[] = []) {
    for (const [name, [help, value]] of Object.entries(figures)) {
      const options = { name: `nightloom_${name}`, help, labelNames, registers: [registry] };
      const metric = name.endsWith('_total') ? new Counter<string>(options) : new Gauge<string>(options);
      for (const source of sources) {
        const figure = value(source);
        if (figure !== null) metric.labels(...labelNames.map((label) => String(source[label]))).inc(Number(figure));
      }
    }
  }

  const read = await readFigures(services);
  add({ postgres_up: ['Whether Postgres answers. Without it there are no other figures.', Boolean] }, [read]);
  if (read) {
    // Prometheus keeps the label `job` for the scrape's own name.
    const named = <Source>(source: Source, job: string | null) => ({ ...source, job_name: job ?? '' });
    const jobs = read.health.jobs.map((job) => named(job, job.name));
    const usage = read.usage.map((each) => named(each, each.job));
    const problems = read.health.problems.map((problem) => named(problem, problem.job));
    add(OF_SERVICE, [read.health]);
    add<(typeof jobs)[number]>(OF_JOB, jobs, ['job_name']);
    add<(typeof usage)[number]>(OF_MODEL, usage, ['job_name', 'model']);
    add({ problem: ['1 for each current problem.', () => 1] }, problems, ['key', 'kind', 'job_name']);
  }
  return registry.metrics();
}
