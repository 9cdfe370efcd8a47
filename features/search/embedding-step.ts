import type { Scope, Step, StepContext } from '../../activities/job.ts';
import { asPassage, firstBatch } from '../../models/embedding.ts';
import { BadAnswer } from '../../models/errors.ts';
import { fullName } from '../../models/model-names.ts';
import type { Sql } from '../../platform/db/database.ts';
import type { Settings } from '../../platform/settings.ts';
import { type Chunk, groupsToEmbed, readChunksToEmbed, saveVectors } from './vectors-store.ts';

/** The name under which vectors are kept: `all-minilm` and `all-minilm:latest` are one model. */
const vectorModel = (settings: Settings) => fullName(settings.embedModel);
export const embeddingMarker = (settings: Settings) => `embeddings:${vectorModel(settings)}`;

async function withVectors(chunks: Chunk[], { model, embed }: StepContext) {
  const vectors = await embed(chunks.map(({ text }) => asPassage(model, text)));
  return chunks.map((chunk, index) => ({ ...chunk, vector: vectors[index] ?? [] }));
}

/** A batch that fails is tried chunk by chunk, so that a bad one is left to fail alone. */
async function embedWhatCanBe(batch: Chunk[], context: StepContext) {
  if (batch.length === 0) return [];
  try {
    return await withVectors(batch, context);
  } catch (error) {
    if (!(error instanceof BadAnswer) || batch.length === 1) throw error;
    const embedded = [];
    for (const chunk of batch) {
      try {
        embedded.push(...(await withVectors([chunk], context)));
      } catch (single) {
        if (!(single instanceof BadAnswer)) throw single;
        // Each further one would take as long.
        if (single.code === 'timeout') break;
      }
    }
    if (embedded.length === 0) throw error;
    return embedded;
  }
}

/** Embeds, a batch at a time, the chunks whose vector meets the condition that `owed` gives. */
export function embeddingStep(owed: (model: string, scope: Scope) => Sql | Promise<Sql>): Step {
  const condition = (scope: Scope) => owed(vectorModel(scope.settings), scope);
  return {
    name: 'embed',
    executor: 'model',
    readsParses: true,
    keyedByInput: true,
    due: async (scope) => groupsToEmbed(vectorModel(scope.settings), await condition(scope)),

    async run({ user, id }, context) {
      const { db, settings, commit } = context;
      const batch = firstBatch(await readChunksToEmbed(db, user, Number(id), await condition(context)));
      const embedded = await embedWhatCanBe(batch, context);
      await commit(async (tx) => ({ chunks: await saveVectors(tx, vectorModel(settings), embedded) }));
    },
  };
}
