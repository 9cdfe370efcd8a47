import { defineJob } from '../../activities/job.ts';
import { isRefusedAgain } from '../digests/index.ts';
import { partOf, planDraft, renderDraft, writingOf } from './draft.ts';
import * as store from './drafts-store.ts';
import { gatherStep, originOf } from './executor.ts';
import { draftPrompt, verdictPrompt } from './prompts.ts';
import { BLOG_JOB } from './result-log.ts';
import { closeTopic, findEntry, OPEN_TOPICS, readMaterial } from './store.ts';

export const blog = defineJob({
  name: BLOG_JOB,
  summary: "Drafts blog posts from the result log's queries and topics.",
  triggers: { append: true },

  steps: [
    {
      name: 'close',
      executor: 'sql',
      due: () => OPEN_TOPICS,
      run(item, { commit }) {
        const { user, offset } = originOf(item);
        return commit((tx) => closeTopic(tx, user, offset));
      },
    },
    {
      name: 'judge',
      executor: 'model',
      prompts: [verdictPrompt],
      due: () => store.UNJUDGED_QUERIES,

      async run(item, { db, ask, commit }) {
        const origin = originOf(item);
        const query = await findEntry(db, origin.user, origin.offset);
        if (!query) return;
        const verdict = await ask(verdictPrompt, query);
        await commit((tx) => store.saveVerdict(tx, origin, verdict));
      },
    },
    {
      // A long source takes several calls, and is due again after each.
      name: 'draft',
      executor: 'model',
      prompts: [draftPrompt],
      due: () => store.DRAFTS_FOR_MODEL,

      async run(item, context) {
        const { db, model, ask, retry, commit } = context;
        const origin = originOf(item);
        const material = await readMaterial(db, origin.user, origin.offset);
        if (!material) return;
        const { readings, percent } = planDraft(material);
        const parts = await store.readParts(db, origin);
        const reading = readings[parts.length];
        const lastChance = parts.length === readings.length - 1 && parts.every(({ points }) => points.length === 0);
        // One part without a point must not hold up the others. The draft says how many there were.
        const leaveOut = (error: unknown) => {
          if (lastChance || !isRefusedAgain(error, retry)) throw error;
          return { statements: [], topics: [] };
        };
        if (reading) parts.push(partOf(await ask(draftPrompt, reading).catch(leaveOut)));
        await commit(async (tx) => {
          if (parts.length < readings.length) return void (await store.saveParts(tx, origin, parts));
          const draft = renderDraft(material, writingOf(parts, percent));
          await store.finishDraft(tx, origin, draft, model);
          return { drafts: draft ? 1 : 0 };
        });
      },
    },
    gatherStep,
  ],
});
