import { isServed } from '../activities/job.ts';
import type { Services } from '../activities/services.ts';
import { endSpan, extendSpan, openSpan } from '../activities/store/uptime.ts';
import { SECOND } from '../workflows/rules/duration.ts';

const LONGEST_BEAT_MS = 4 * SECOND;

export interface UptimeOptions {
  /** This process makes timed runs. Its Schedules must exist by now, or they are reported gone. */
  scheduler: boolean;
  /** The jobs that it serves, if not all that its settings name. */
  jobs?: string[];
  /** It takes model calls. */
  callsModel?: boolean;
}

/** Keeps a record of when this worker process is awake. A sleep or an outage of Postgres leaves a gap in it. */
export function recordUptime(
  services: Pick<Services, 'db' | 'clock' | 'settings' | 'jobs' | 'log'>,
  options: UptimeOptions,
): { stop(): Promise<void> } {
  const { db, clock, settings, log } = services;
  const chosen = services.jobs.filter((job) => isServed(job, settings));
  const { scheduler, jobs = chosen.map(({ name }) => name) } = options;
  let span: { id: number; sleeps: number; broken: boolean } | undefined;
  let beating: Promise<void> | undefined;

  async function record() {
    const sleeps = clock.sleeps();
    const last = span;
    if (last && !last.broken && last.sleeps === sleeps && (await extendSpan(db, last.id))) return;
    span = {
      id: await openSpan(db, jobs, scheduler, options.callsModel ? settings.modelSlots : 0),
      sleeps,
      broken: false,
    };
    if (last) await endSpan(db, last.id);
  }

  function missed(error: unknown) {
    if (span) span.broken = true;
    log.debug({ error }, 'Uptime could not be recorded.');
  }

  function beat() {
    beating ??= record()
      .catch(missed)
      .finally(() => (beating = undefined));
  }

  beat();
  const timer = setInterval(beat, Math.min(LONGEST_BEAT_MS, settings.watchdogIntervalMs / 4)).unref();
  return {
    async stop() {
      clearInterval(timer);
      await beating;
      if (span) await endSpan(db, span.id).catch(missed);
    },
  };
}
