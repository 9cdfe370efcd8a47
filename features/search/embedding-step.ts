import type { Scope, Step, StepContext } from '../../activities/job.ts';
import { embedModelOf } from '../../models/embed-model-store.ts';
import { asPassage, firstBatch } from '../../models/embedding.ts';
import { isBuiltIn } from '../../models/encoders/catalogue.ts';
import { BadAnswer } from '../../models/errors.ts';
import { fullName } from '../../models/model-names.ts';
import type { Queryable, Sql } from '../../platform/db/database.ts';
import type { Settings } from '../../platform/settings.ts';
import { groupsToEmbed, NO_CHUNK, readChunksToEmbed, saveVectors } from './vectors-store.ts';

/** Vectors are kept under the full name: `all-minilm` and `all-minilm:latest` are one model. */
export const markerOf = (model: string) => `embeddings:${fullName(model)}`;
export const embeddingMarker = async (settings: Settings, db: Queryable) =>
  markerOf(await embedModelOf({ db, settings }));

type Passage = { text: string };
type Embedded<T> = T & { vectors: number[][] };

async function withVectors<T extends Passage>(chunks: T[], { model, embed }: StepContext): Promise<Embedded<T>[]> {
  const vectors = await embed(chunks.map(({ text }) => asPassage(model, text)));
  return chunks.map((chunk, index) => ({ ...chunk, vectors: [vectors[index] ?? []] }));
}

/** A batch that fails is tried chunk by chunk, so that a bad one is left to fail alone. */
async function embedOnServer<T extends Passage>(batch: T[], context: StepContext): Promise<Embedded<T>[]> {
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

async function embedBuiltIn<T extends Passage>(
  batch: T[],
  { model, services, signal }: StepContext,
): Promise<Embedded<T>[]> {
  const passages = batch.map(({ text }) => asPassage(model, text));
  const windows = await services.encoders.embedWindows(passages, { signal });
  return batch.map((chunk, index) => ({ ...chunk, vectors: (windows[index] ?? []).map((vector) => [...vector]) }));
}

/** Only the step whose model is in use has anything due. The built-in one keeps out of the chat model's queue. */
export const EMBEDDERS = [
  { name: 'embed', executor: 'model', embed: embedOnServer, serves: ({ model }: Scope) => !isBuiltIn(model) },
  {
    name: 'encode',
    executor: 'encoder',
    embed: embedBuiltIn,
    serves: ({ model, settings }: Scope) => isBuiltIn(model) && settings.encoders,
  },
] as const;

/** They embed, a batch at a time, the chunks whose vector meets the condition that `owed` gives. */
export function embeddingSteps(owed: (model: string, scope: Scope) => Sql | Promise<Sql>): Step[] {
  return EMBEDDERS.map(({ name, executor, embed, serves }) => {
    const condition = (scope: Scope) => (serves(scope) ? owed(fullName(scope.model), scope) : NO_CHUNK);
    return {
      name,
      executor,
      readsParses: true,
      keyedByInput: true,
      byNote: true,
      due: async (scope) => groupsToEmbed(fullName(scope.model), await condition(scope), scope),

      async run({ user, id }, context) {
        const { db, model, commit } = context;
        const batch = firstBatch(await readChunksToEmbed(db, user, Number(id), await condition(context)));
        const embedded = batch.length > 0 ? await embed(batch, context) : [];
        await commit(async (tx) => ({ chunks: await saveVectors(tx, fullName(model), embedded) }));
      },
    };
  });
}
