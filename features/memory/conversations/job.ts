import { defineJob } from '../../../activities/job.ts';
import { isBackstop } from '../../../activities/timetable.ts';
import { oweWakeup } from '../../../platform/db/wakeups.ts';
import { readOrQuote } from '../../digests/index.ts';
import { CONSOLIDATION_JOB } from './conversation.ts';
import { readMessages } from './messages-store.ts';
import { conversationPrompt } from './prompt.ts';
import { extended, MESSAGES_PER_CALL, oldestOf, passageOf, pointsFrom, readingOf } from './running-summary.ts';
import * as store from './store.ts';

export const memoryConsolidation = defineJob({
  name: CONSOLIDATION_JOB,
  summary: "Folds each conversation's older turns into a running summary.",
  triggers: { append: true },

  steps: [
    {
      // Between the timed runs, only an append that outgrows the budget plans a fold.
      name: 'survey',
      executor: 'sql',
      due: ({ run }) => store.grownConversations(run !== null && isBackstop(run.triggers)),
      run: ({ id }, { run, commit }) =>
        commit(async (tx) => {
          const conversation = await store.holdConversation(tx, id);
          // What came due after a run began is left to the next.
          if (conversation) await store.planFold(tx, conversation, run.started_at);
          return { processed: 0 };
        }),
    },
    {
      name: 'fold',
      executor: 'model',
      prompts: [conversationPrompt],
      due: () => store.OWED_FOLDS,

      async run({ id }, context) {
        const { db, commit } = context;
        const before = await store.readConversation(db, id);
        if (!before || before.readTo === before.foldTo) return;
        const messages = await readMessages(
          db,
          id,
          before.readTo,
          Math.min(MESSAGES_PER_CALL, before.foldTo - before.readTo),
        );
        const passage = passageOf(messages.map(({ message, position }) => ({ ...message, position })));
        const [reading, readTo] = [readingOf(passage), before.readTo + passage.length];
        const found = reading.sources.length > 0 && (await readOrQuote(context, conversationPrompt, reading));
        const points = found ? pointsFrom(found.statements, passage) : [];

        await commit(async (tx) => {
          const held = await store.holdConversation(tx, id);
          if (!held) return;
          await store.saveSummary(tx, id, extended(held.summary, points));
          const after = await store.recordRead(tx, held, readTo);
          const outgrewMeanwhile = after.folded === after.foldTo && after.overBudget;
          if (outgrewMeanwhile && (await store.planFold(tx, after))) await oweWakeup(tx, CONSOLIDATION_JOB, 'retry');
        });
      },
    },
    {
      name: 'condense',
      executor: 'model',
      prompts: [conversationPrompt],
      due: () => store.OVERGROWN_SUMMARIES,

      async run({ id }, { db, ask, commit }) {
        const before = await store.readConversation(db, id);
        if (!before) return;
        const oldest = oldestOf(before.summary);
        const { statements } = await ask(conversationPrompt, readingOf(oldest));
        const points = pointsFrom(statements, oldest).slice(-Math.ceil(oldest.length / 2));
        await commit(async (tx) => {
          if ((await store.holdConversation(tx, id))?.version !== before.version) return;
          await store.saveSummary(tx, id, [...points, ...before.summary.slice(oldest.length)]);
        });
      },
    },
  ],
});
