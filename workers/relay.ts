import { setTimeout as sleep } from 'node:timers/promises';
import type { Job } from '../activities/job.ts';
import type { Services } from '../activities/services.ts';
import { drainOutbox } from '../platform/db/change-log.ts';
import {
  claimWakeups,
  oweMissedAlarms,
  oweWriteWakeups,
  recordSent,
  recordUnsent,
  relayOutlook,
  type Wakeup,
} from '../platform/db/wakeups.ts';
import { type Loop, startLoop } from '../platform/loop.ts';
import { signalGapMs } from '../platform/settings.ts';
import { buildNow, contentChanged, recheck } from '../workflows/contract.ts';
import { SECOND } from '../workflows/rules/duration.ts';
import { backoffMs } from '../workflows/rules/retry.ts';

const POLL_MS = 500;
/** The least time between two passes under a stream of nudges. */
const PAUSE_MS = 20;
/** Logging costs much the same for one change as for hundreds, so the longer a stream lasts, the more of it gathers. */
const LONGEST_GATHER_MS = 300;
const SIGNALS_AT_ONCE = 16;
const LEASE_MS = 10 * SECOND;
const LONGEST_BACKOFF_MS = 10 * SECOND;
const SIGNALS = { write: contentChanged, retry: recheck, request: buildNow };

/** Moves the outbox into the change log, and from there signals the jobs. Any number of relays may run side by side. */
export function startRelay({ db, dispatcher, settings, log }: Services, jobs: Job[]): Loop {
  const names = jobs.map((job) => job.name);
  const listeners = jobs.filter((job) => job.triggers.write);
  const sending = new Set<Promise<unknown>>();
  let relayedSeq = -1;
  let [gatherMs, gatherUntil] = [PAUSE_MS, 0];

  async function send(wakeup: Wakeup) {
    const { job, user, cause, failures } = wakeup;
    try {
      await (user === null
        ? dispatcher.wake(job, { trigger: cause })
        : dispatcher.signalUser(job, user, SIGNALS[cause]));
    } catch (error) {
      log[failures === 0 ? 'warn' : 'debug']({ error, job }, 'A wake-up could not be sent. It stays owed.');
      return recordUnsent(db, wakeup, backoffMs(POLL_MS, failures, LONGEST_BACKOFF_MS));
    }
    await recordSent(db, wakeup, cause === 'write' ? signalGapMs(settings) : 0);
  }

  /** Signals are not waited for, so the change log keeps up while Temporal is down. */
  function sendAside(wakeup: Wakeup) {
    const sent = send(wakeup)
      .catch((error) => log.debug({ error }, 'A wake-up could not be recorded. It is sent again after its lease.'))
      .finally(() => {
        sending.delete(sent);
        loop.nudge();
      });
    sending.add(sent);
  }

  async function logChanges(queued: boolean) {
    const flooded = queued && (await drainOutbox(db));
    const { seq } = await relayOutlook(db, names);
    if (seq !== relayedSeq)
      for (const job of listeners) await oweWriteWakeups(db, job, job.keyed?.perUser !== undefined);
    relayedSeq = seq;
    gatherUntil = performance.now() + (flooded ? 0 : gatherMs);
    gatherMs = Math.min(2 * gatherMs, LONGEST_GATHER_MS);
  }

  const loop = startLoop(log, 'relay', async () => {
    const { queued, seq, missedAlarm, dueInMs } = await relayOutlook(db, names);
    const behind = queued || seq !== relayedSeq;
    const gathered = performance.now() >= gatherUntil;
    if (missedAlarm) await oweMissedAlarms(db, names);
    if (gathered && behind) await logChanges(queued);
    else if (gathered) gatherMs = PAUSE_MS;

    const room = SIGNALS_AT_ONCE - sending.size;
    const due = (gathered && behind) || missedAlarm || (dueInMs !== null && dueInMs <= 0);
    if (room > 0 && due) (await claimWakeups(db, names, room, LEASE_MS)).forEach(sendAside);
    if (behind || missedAlarm) await sleep(PAUSE_MS);
    const untilDueMs = room === 0 || dueInMs === null ? POLL_MS : Math.max(PAUSE_MS, dueInMs);
    return Math.min(untilDueMs, behind ? Math.max(0, gatherUntil - performance.now()) : POLL_MS);
  });

  return {
    nudge: loop.nudge,
    async stop() {
      await loop.stop();
      await Promise.all(sending);
    },
  };
}
