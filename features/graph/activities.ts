import { cancellationSignal } from '@temporalio/activity';
import type { Job } from '../../activities/job.ts';
import type { Services } from '../../activities/services.ts';
import { explainRun, findRun, openRun, type Run } from '../../activities/store/runs.ts';
import { execution, isHeld, LAST_PAGE } from '../../activities/sweep/activities.ts';
import { endRun, NO_RUN } from '../../activities/sweep/ending.ts';
import { gateLimits, nextPage } from '../../activities/sweep/pages.ts';
import { backlogOf, scopeOf } from '../../activities/worklist.ts';
import { drainOutbox, queueUnlogged } from '../../platform/db/change-log.ts';
import { lock } from '../../platform/db/database.ts';
import { hasSwitchedOn } from '../../platform/db/users.ts';
import { userWorkflowId } from '../../workflows/contract.ts';
import type { GraphActivities } from '../../workflows/graph/contract.ts';
import { MINUTE } from '../../workflows/rules/duration.ts';
import { backoffMs } from '../../workflows/rules/retry.ts';
import type { Trigger } from '../../workflows/rules/run.ts';
import { changedNotes, recordSettled, unsettle } from './changes-store.ts';
import { extractorOf, graphRecipe } from './extraction/step.ts';
import { forgetMarks, pruneExtractions } from './extraction/store.ts';
import { nextGraphifyRun } from './graphify/activity.ts';
import { dropStaleSummaries } from './identity/summarised-store.ts';
import { isPublished, publish } from './publish.ts';
import { ensureGraphState, readGraphState, recordBuild, recordChunksOwed } from './states-store.ts';

const LONGEST_BETWEEN_PUBLISHING_MS = 2 * MINUTE;
const SWITCHED_OFF = 'switched_off';

/** What a user's `graphEvolve` workflow asks for. */
export function graphActivities(services: Services, job: Job): GraphActivities {
  const { db, settings } = services;
  const extract = extractorOf(settings);
  const stateOf = (user: string) => readGraphState(db, user, graphRecipe(settings));

  async function openBuild(runId: number): Promise<(Run & { user: string }) | undefined> {
    const run = await findRun(db, { id: runId });
    return run?.user && !run.finished_at ? { ...run, user: run.user } : undefined;
  }

  return {
    async policy({ user }) {
      const state = await stateOf(user);
      if (!state) return null;
      return {
        ...settings.evolve,
        enabled: await hasSwitchedOn(db, job, user),
        builds: state.builds,
        lastSuccessAt: state.lastSuccessAt?.getTime() ?? null,
        behindSince: state.behindSince?.getTime() ?? null,
      };
    },

    async beginBuild({ key, user, trigger, setbacks }) {
      const requested = trigger === 'request';
      if (requested) await queueUnlogged(db, user);
      await drainOutbox(db);
      const state = await stateOf(user);
      const owed = Boolean(state?.behindSince) && (await hasSwitchedOn(db, job, user));
      if (!state || !(requested || owed)) return NO_RUN;
      if (await isHeld(services, job, [trigger])) {
        return { result: null, retryInMs: backoffMs(settings.retryDelayMs, setbacks) };
      }
      // A request takes the automatic build's place, and so ends as that one would when the user switches off.
      const triggers: Trigger[] = requested && owed ? [trigger, 'write'] : [trigger];
      const workflow_id = userWorkflowId(job.name, user);
      const run = await db.transaction(async (tx) => {
        await ensureGraphState(tx, user);
        if (requested) await unsettle(tx, user);
        return openRun(tx, { key, job: job.name, user, workflow_id, execution: execution(), triggers, since: null });
      });
      const publishEveryMs = Math.min(LONGEST_BETWEEN_PUBLISHING_MS, settings.evolve.quietMs);
      return { runId: run.id, gate: gateLimits(settings), publishEveryMs };
    },

    async publish({ runId }) {
      const run = await openBuild(runId);
      if (!run) return { more: false };
      const { recipe } = await scopeOf(services, job, extract, run);
      if (await publish(services, run.user, recipe, cancellationSignal())) return { more: true };
      await recordChunksOwed(db, run.user, (await backlogOf(services, job, [extract], run)).items);
      return { more: false };
    },

    async nextChunks({ runId, busy }) {
      const run = await openBuild(runId);
      if (!run) return LAST_PAGE;
      await forgetMarks(db, runId);
      const page = settings.graphifyProgram
        ? await nextGraphifyRun(services, job, run, busy)
        : await nextPage(services, { job, step: extract, run }, { busy, afterUser: null });
      // Looked at last: a page that the switch has emptied must not pass for the end of the work.
      if (run.triggers.every((trigger) => trigger === 'request') || (await hasSwitchedOn(db, job, run.user)))
        return page;
      await explainRun(
        db,
        runId,
        SWITCHED_OFF,
        'The user switched automatic builds off. It goes on when they are on again.',
      );
      return { ...LAST_PAGE, halt: { outcome: 'deferred', code: SWITCHED_OFF } };
    },

    async finishBuild(end) {
      const run = await openBuild(end.runId);
      const recipe = run ? (await scopeOf(services, job, extract, run)).recipe : '';
      // The ending counts an automatic run's backlog, which leaves out a user who has switched off.
      const off = run && !(await hasSwitchedOn(db, job, run.user));
      const held = off && (await backlogOf(services, job, [extract], { user: run.user, since: null, explicit: true }));
      let late = false;
      const ending = await endRun(services, job, [extract], end, {
        // A build did its work even when that took no model call, or when its only call was for a bad chunk.
        outcome: end.halt?.outcome ?? 'done',
        async also(tx, { reason, backlog }) {
          if (!run) return;
          await lock(tx, `graph:${run.user}`);
          // Asked before the build is recorded, which makes its recipe the graph's.
          const changed = await changedNotes(tx, run.user, recipe);
          if (!changed) await unsettle(tx, run.user);
          const owesNothing = !end.halt && !off && backlog?.items === 0 && backlog.setAside === 0;
          if (owesNothing && (await isPublished(tx, run.user, changed))) await recordSettled(tx, run.user, run.seq);
          await recordBuild(tx, run, {
            finished: !end.halt,
            recipe,
            error: end.halt?.code === SWITCHED_OFF ? null : reason,
            chunksOwed: (held || backlog)?.items ?? null,
          });
          // Nothing shows what plain edits leave behind, so it waits for the daily clean-up.
          await (changed ? dropStaleSummaries : pruneExtractions)(tx, run.user);
          late = !end.halt && backlog?.retries === 0;
        },
      });
      // What was written during the build has been signalled, and waits for quiet like any write.
      return late ? { ...ending, retryInMs: null } : ending;
    },
  };
}
