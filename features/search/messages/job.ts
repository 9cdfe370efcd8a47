import { defineJob, type Step } from '../../../activities/job.ts';
import type { Services } from '../../../activities/services.ts';
import { BATCH, firstBatch } from '../../../models/embedding.ts';
import { fullName } from '../../../models/model-names.ts';
import { cutChunks, MAX_CHUNK_BYTES } from '../../../platform/markdown/chunks.ts';
import { clip } from '../../../platform/markdown/limits.ts';
import { EMBEDDERS } from '../embedding-step.ts';
import { withTerms } from '../keyword-index.ts';
import { NO_CHUNK } from '../vectors-store.ts';
import * as store from './index-store.ts';

async function nextTerms(services: Services, conversation: string, signal: AbortSignal) {
  const messages = await store.readNext(services.db, conversation, store.INDEXED_TO);
  return withTerms(
    services,
    messages.map((message) => ({ ...message, names: [], body: message.text })),
    signal,
  );
}

/** Indexes a user's new messages without waiting for the job, until `until` aborts. True when none is left. */
export async function indexMessages(services: Services, user: string, until: AbortSignal): Promise<boolean> {
  while (!until.aborted) {
    const behind = await store.unindexedConversations(services.db, user);
    if (behind.length === 0) return true;
    for (const conversation of behind) {
      if (until.aborted) break;
      await store.saveMessageTerms(services.db, conversation, await nextTerms(services, conversation, until));
    }
  }
  return false;
}

/** Of a long message, such as a tool's output, only the first chunk is embedded. */
function opening(message: store.MessageText) {
  const [text = message.role] = cutChunks([clip(message.text, MAX_CHUNK_BYTES)]);
  return { ...message, text };
}

export const messageIndex = defineJob({
  name: 'message-index',
  summary: "Indexes conversations' new messages by keyword, and embeds them for search by meaning.",
  triggers: { append: true },
  embeds: true,

  steps: [
    {
      name: 'keywords',
      executor: 'sql',
      keyedByInput: true,
      due: () => store.conversationsBehind(store.INDEXED_TO),

      async run({ id }, { services, signal, commit }) {
        const messages = await nextTerms(services, id, signal);
        await commit(async (tx) => ({ messages: await store.saveMessageTerms(tx, id, messages) }));
      },
    },
    ...EMBEDDERS.map(
      ({ name, executor, embed, serves }): Step => ({
        name,
        executor,
        keyedByInput: true,
        due: (scope) =>
          store.conversationsBehind(store.embeddedTo(fullName(scope.model)), serves(scope) ? undefined : NO_CHUNK),

        async run({ id }, context) {
          const model = fullName(context.model);
          const messages = await store.readNext(context.db, id, store.embeddedTo(model));
          const batch = firstBatch(messages.slice(0, BATCH.chunks).map(opening));
          const embedded = batch.length > 0 ? await embed(batch, context) : [];
          await context.commit((tx) => store.saveMessageVectors(tx, id, model, embedded));
        },
      }),
    ),
  ],
});
