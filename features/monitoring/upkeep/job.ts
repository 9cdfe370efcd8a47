import { defineJob } from '../../../activities/job.ts';
import { endWorkflowsOf } from '../../../activities/registry.ts';
import type { Queryable, Sql } from '../../../platform/db/database.ts';
import { pruneExtractions } from '../../graph/index.ts';
import { KEPT_DAYS } from '../../notes/index.ts';
import {
  cascadeDeletions,
  countUncascaded,
  DEPARTURES,
  deleteOrphanedTags,
  departedUser,
  EXPIRED_DECISIONS,
  eraseExpiredDecisions,
  eraseStaleErrors,
  forgetDeparture,
  readLeftovers,
  STALE_ERRORS,
  UNCASCADED_NOTES,
  USERS_WITH_REMAINS,
} from './deleted-users-store.ts';
import {
  countOperations,
  eraseUnneededKeys,
  firstPages,
  IS_EXPIRED,
  IS_ONLY_UNNEEDED,
  IS_UNNEEDED,
  isSuperseded,
  removeExpired,
  removeSuperseded,
  stillThere,
  USERS_WITH_REPEATED_KEYS,
} from './log-store.ts';

const count = (amount: number, noun: string) => `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;

async function lines(db: Queryable, user: string | null, which: Sql, line: (found: number) => string) {
  const found = await countOperations(db, user, which);
  return found > 0 ? [line(found)] : [];
}

export const oplogGc = defineJob({
  name: 'oplog-gc',
  summary: `Removes superseded changes and those older than ${KEPT_DAYS} days, and what deleted notes and users left behind.`,
  // After the daily report, which counts yesterday's operations.
  triggers: { at: () => ({ hour: 9, minute: 0 }) },

  steps: [
    {
      name: 'compact',
      executor: 'sql',
      readsParses: true,
      due: ({ run }) => firstPages(isSuperseded(run?.seq ?? null), USERS_WITH_REPEATED_KEYS),
      run: ({ user }, { run, commit }) =>
        commit(async (tx) => ({ superseded_removed: await removeSuperseded(tx, user, run.seq) })),
      preview: ({ user }, { db }) =>
        lines(db, user, isSuperseded(null), (found) => `Remove ${count(found, 'superseded operation')}.`),
    },
    {
      name: 'expire',
      executor: 'sql',
      due: () => firstPages(IS_EXPIRED),
      run: ({ user }, { commit }) => commit(async (tx) => ({ expired_removed: await removeExpired(tx, user) })),
      preview: ({ user }, { db }) =>
        lines(db, user, stillThere(IS_EXPIRED), (found) => `Remove ${count(found, 'expired operation')}.`),
    },
    {
      name: 'erase-keys',
      executor: 'sql',
      ignoresSwitch: true,
      due: () => firstPages(IS_UNNEEDED),
      run: ({ user }, { commit }) => commit(async (tx) => ({ keys_removed: await eraseUnneededKeys(tx, user) })),
      preview: ({ user }, { db }) =>
        lines(db, user, stillThere(IS_ONLY_UNNEEDED), (found) => `Erase the key of ${count(found, 'deleted note')}.`),
    },
    {
      name: 'cascade',
      executor: 'sql',
      due: () => UNCASCADED_NOTES,
      run: (_, { commit }) => commit(async (tx) => ({ cascades: await cascadeDeletions(tx) })),
      preview: async (_, { db }) => [
        `Remove the rows of ${count(await countUncascaded(db), 'note')} deleted with triggers off.`,
      ],
    },
    {
      // A build does this too, but none may come: the graph's job can be paused, or served by no process.
      name: 'erase-remains',
      executor: 'sql',
      readsParses: true,
      ignoresSwitch: true,
      due: () => USERS_WITH_REMAINS,
      run: ({ user }, { commit }) =>
        commit(async (tx) => {
          if (user !== null) await pruneExtractions(tx, user);
          return { tags_removed: await deleteOrphanedTags(tx, user) };
        }),
      async preview({ user }, { db }) {
        const { chunks, tags } = await readLeftovers(db, user);
        return [
          ...(chunks > 0 ? [`Remove ${count(chunks, 'chunk')} of deleted notes.`] : []),
          ...tags.map((tag) => `Remove the tag ${JSON.stringify(tag)}, whose last note was deleted.`),
        ];
      },
    },
    {
      name: 'erase-errors',
      executor: 'sql',
      due: () => STALE_ERRORS,
      run: (_, { commit }) => commit(eraseStaleErrors),
      preview: async () => ["Remove past errors of items from the runs' records."],
    },
    {
      name: 'erase-decisions',
      executor: 'sql',
      due: () => EXPIRED_DECISIONS,
      run: (_, { commit }) => commit(eraseExpiredDecisions),
      preview: async () => ['Remove what was decided about notes that have been gone for 30 days.'],
    },
    {
      // Ends the workflows of deleted users. The name is part of an activity's, so it stays.
      name: 'farewell',
      executor: 'network',
      due: () => DEPARTURES,
      async run({ id }, { db, services, commit }) {
        const user = await departedUser(db, id);
        if (user !== undefined) await endWorkflowsOf(services, user);
        await commit((tx) => forgetDeparture(tx, { id }));
      },
    },
  ],
});
