import { defineJob, type Job } from '../../activities/job.ts';
import { oweWakeup } from '../../platform/db/wakeups.ts';
import { GRAPHIFY_QUEUE } from '../../workflows/graph/contract.ts';
import { combinedResult } from '../../workflows/rules/run.ts';
import { graphActivities } from './activities.ts';
import { extract, GRAPH_JOB, graphRecipe } from './extraction/step.ts';
import { pruneExtractions, unprunedUsers } from './extraction/store.ts';
import { graphifyActivity } from './graphify/activity.ts';
import {
  chosenGraphModel,
  recordRequest,
  requestedBuilds,
  USERS_OWING_CHUNKS,
  usersToBuild,
  wasSignalled,
} from './states-store.ts';

/** Each user's own workflow does the building. The steps here are its backstop. */
export const graphEvolve: Job = defineJob({
  name: GRAPH_JOB,
  summary:
    "Keeps each user's knowledge graph up to date: links, tags and entities, then the relations that the model confirms.",
  triggers: { write: true },
  switch: ['graphify', 'auto_evolve', 'enabled'],

  steps: [
    {
      name: 'signal',
      executor: 'network',
      readsParses: false,
      // A build that begins meanwhile takes the user off the list, and a request must still be recorded.
      keyedByInput: true,
      due: ({ settings, explicit }) => usersToBuild(graphRecipe(settings), explicit),

      async run({ id: user }, { db, services, explicit, run, commit }) {
        const signalled = await wasSignalled(db, GRAPH_JOB, user);
        // A workflow that cannot answer, as after a crash, is not known to have lost anything. It is woken all the same.
        const state = signalled
          ? await services.dispatcher.userStatus(GRAPH_JOB, user).then(
              (status) => status?.state,
              () => 'waiting',
            )
          : 'waiting';
        const lost = (state ?? 'idle') === 'idle' && (await wasSignalled(db, GRAPH_JOB, user));
        await commit(async (tx) => {
          await oweWakeup(tx, GRAPH_JOB, explicit ? 'request' : 'retry', user);
          if (explicit) await recordRequest(tx, user, run.id);
          // A request reports what the builds themselves did.
          return { processed: Number(!explicit), rescued: Number(lost) };
        });
        services.nudge();
      },
    },
    {
      // With the job switched off no build ever comes, and what deleted notes left must still go.
      name: 'prune',
      executor: 'sql',
      ignoresSwitch: true,
      due: () => unprunedUsers(graphEvolve),
      run: ({ id: user }, { commit }) => commit((tx) => pruneExtractions(tx, user)),
    },
  ],

  keyed: {
    workflow: 'graphEvolve',
    activities: (services, job) => ({ ...graphActivities(services, job) }),
    perUser: {
      steps: [extract],
      ownQueue(services, job) {
        const program = services.settings.graphifyProgram;
        if (!program) return undefined;
        return { name: GRAPHIFY_QUEUE, activities: { graphify: graphifyActivity(services, job, program) } };
      },
      modelOf: chosenGraphModel,
      waitingForModel: USERS_OWING_CHUNKS,
      follow: async (db, run) => combinedResult(run, await requestedBuilds(db, run)),
    },
  },
});
