import { defineJob } from '../../activities/job.ts';
import {
  deleteDanglingRows,
  deleteExpiredTags,
  EMPTY_TAG_DAYS,
  listDanglingRows,
  listExpiredTags,
  OWNERS_OF_DANGLING_ROWS,
  OWNERS_OF_EXPIRED_TAGS,
  OWNERS_OF_MISDATED_TAGS,
  redateTags,
} from './tag-upkeep-store.ts';

const named = (kind: string, name: string | null) =>
  name === null ? `a ${kind} that is gone` : `the ${kind} ${JSON.stringify(name)}`;

export const tagSweep = defineJob({
  name: 'tag-sweep',
  summary: `Removes note–tag rows whose note or tag is gone, and unpinned tags that have been empty for ${EMPTY_TAG_DAYS} days.`,
  triggers: { at: () => ({ hour: 4, minute: 30 }) },

  steps: [
    {
      name: 'detach',
      executor: 'sql',
      due: () => OWNERS_OF_DANGLING_ROWS,
      run: ({ user }, { commit }) => commit(async (tx) => ({ rows_removed: await deleteDanglingRows(tx, user) })),
      async preview({ user }, { db }) {
        const rows = await listDanglingRows(db, user);
        return rows.map(({ tag, note }) => `Take ${named('tag', tag)} off ${named('note', note)}.`);
      },
    },
    {
      name: 'date',
      executor: 'sql',
      // A note that is not parsed yet may reuse a tag.
      readsParses: true,
      due: () => OWNERS_OF_MISDATED_TAGS,
      run: ({ user }, { commit }) => commit(async (tx) => ({ tags_dated: await redateTags(tx, user) })),
    },
    {
      name: 'remove',
      executor: 'sql',
      due: () => OWNERS_OF_EXPIRED_TAGS,
      run: ({ user }, { commit }) => commit(async (tx) => ({ tags_removed: await deleteExpiredTags(tx, user) })),
      async preview({ user }, { db }) {
        const tags = await listExpiredTags(db, user);
        return tags.map(({ name, days }) => `Remove ${named('tag', name)}, which has been empty for ${days} days.`);
      },
    },
  ],
});
