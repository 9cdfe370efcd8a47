import { defineJob } from '../../activities/job.ts';
import { lintUser, usersToLint } from './store.ts';

export const wikiLint = defineJob({
  name: 'wiki-lint',
  summary:
    'Finds broken and ambiguous links, orphans, empty notes, duplicate titles, stale digests and contradictions.',
  triggers: { write: true },

  steps: [
    {
      name: 'lint',
      executor: 'sql',
      due: () => usersToLint('wiki-lint', 'lint'),
      run: ({ id: user }, { commit }) => commit((tx) => lintUser(tx, user)),
    },
  ],
});
