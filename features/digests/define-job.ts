import { defineJob, type Job, type Scope, type Step } from '../../activities/job.ts';
import type { Queryable } from '../../platform/db/database.ts';
import type { Settings } from '../../platform/settings.ts';
import { DIGEST_KINDS, latestDue, periodBefore, usableZone } from '../../platform/time/periods.ts';
import type { TimeOfDay } from '../../platform/time/time-of-day.ts';
import { usersToTell } from './drafts-store.ts';
import { notifyOfDigests } from './notification.ts';
import {
  claimPeriods,
  NOTHING,
  recordBackfill,
  surveyUser,
  usersToClaim,
  usersToSurvey,
  type Window,
  zonesInUse,
} from './periods-store.ts';
import { makingSteps, type Recipe } from './steps.ts';

export interface Review extends Recipe {
  summary: string;
  lane?: string;
  /** When a period is due on the day after its last, in each user's zone. */
  at(settings: Settings): TimeOfDay;
  /** A roll-up makes those of its parts that are missing, shortest first. */
  parts?: Recipe[];
}

const uncounted = { processed: 0 };

/** A job that gives each closed period in which a user was active one result. A tick only wakes it. */
export function defineReview(review: Review): Job {
  const { kind, summary, lane, at, parts = [] } = review;
  const { unit, catchUp } = DIGEST_KINDS[kind];

  async function dueByZone(db: Queryable, settings: Settings, user: string | null, now: Date) {
    const zones = await zonesInUse(db, user);
    return zones.map((zone) => ({
      zone,
      latest: latestDue(unit, at(settings), now, usableZone(zone || null, settings.timezone)),
    }));
  }

  async function windowsOf({ db, settings, user, since, run }: Scope): Promise<Window[]> {
    return (await dueByZone(db, settings, user, run?.started_at ?? new Date())).map(({ zone, latest }) => {
      const from = periodBefore(unit, latest, catchUp - 1).lastDay;
      return { zone, from: since !== null && since < from ? since : from, to: latest.lastDay };
    });
  }

  const survey: Step = {
    name: 'survey',
    executor: 'sql',
    readsParses: true,
    // It only keeps the books, so it is no backlog.
    due: ({ run, explicit }) => (run || explicit ? usersToSurvey(kind, run) : NOTHING),
    run: ({ id: user }, { commit }) =>
      commit(async (tx) => {
        await surveyUser(tx, kind, user);
        return uncounted;
      }),
  };

  const claim: Step = {
    name: 'claim',
    executor: 'sql',
    // Claiming checks for itself what is due, for this one user, which is cheaper than asking for all again.
    keyedByInput: true,
    due: async (scope) => usersToClaim(kind, await windowsOf(scope), scope.user),
    run: ({ id: user }, scope) =>
      scope.commit(async (tx) => {
        await claimPeriods(tx, kind, await windowsOf({ ...scope, db: tx, user }), user, scope.run.started_at);
        return uncounted;
      }),
  };

  // A digest's own commit tells of it, unless it then waited for another that has since been set aside.
  const tell: Step = {
    name: 'tell',
    executor: 'sql',
    due: () => usersToTell(kind),
    run: ({ id: user }, { commit }) =>
      commit(async (tx) => {
        await notifyOfDigests(tx, kind, user);
        return uncounted;
      }),
  };

  return defineJob({
    name: kind,
    summary,
    lane,
    shape: 'review',
    triggers: {
      at: (settings) => ({ ...at(settings), ...(unit === 'week' && { weekday: 1 }) }),
      every: 'sweep',
      // Later than dedupe and the graph, whose results a review uses, unless it follows dedupe in a lane.
      startup: lane ? true : 1.5,
    },
    steps: [survey, claim, ...[...parts, review].flatMap((recipe) => makingSteps(kind, recipe)), tell],
    async onTick({ db, settings }, scheduledAt) {
      const [then, now] = await Promise.all(
        [scheduledAt, new Date()].map((time) => dueByZone(db, settings, null, time)),
      );
      const past = (then ?? []).filter(({ zone, latest }) =>
        now?.some((each) => each.zone === zone && each.latest.firstDay > latest.firstDay),
      );
      await recordBackfill(
        db,
        kind,
        past.map(({ zone, latest }) => ({ zone, period: latest.name })),
      );
    },
  });
}
