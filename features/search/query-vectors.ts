import type { Services } from '../../activities/services.ts';
import { asQuery } from '../../models/embedding.ts';
import { BadAnswer, ModelUnavailable } from '../../models/errors.ts';
import { sameModel } from '../../models/model-names.ts';
import { listAbsences } from '../../models/store.ts';
import { type EmbeddedQuery, NO_PGVECTOR, pgvectorSchema, vectorModels } from './vectors-store.ts';

export interface QueryVectors {
  /** One for each model that made some of the user's vectors and has answered. */
  embedded: EmbeddedQuery[];
  /** Why there is none, or one is missing. */
  obstacles: string[];
}

export async function embedQuery({ db, gate, settings }: Services, user: string, query: string): Promise<QueryVectors> {
  const schema = await pgvectorSchema(db);
  if (!schema) return { embedded: [], obstacles: [NO_PGVECTOR] };
  const models = await vectorModels(db, user);
  if (models.length === 0) {
    const absence = (await listAbsences(db)).find(({ model }) => sameModel(model, settings.embedModel));
    return { embedded: [], obstacles: [absence?.reason ?? 'No note has been embedded yet.'] };
  }

  const answers = await Promise.all(
    models.map(async (model) => {
      try {
        return { model, schema, vector: await gate.embedQuery(model, asQuery(model, query)) };
      } catch (error) {
        if (error instanceof ModelUnavailable || error instanceof BadAnswer) return error.message;
        throw error;
      }
    }),
  );
  return {
    embedded: answers.filter((answer) => typeof answer !== 'string'),
    obstacles: [...new Set(answers.filter((answer) => typeof answer === 'string'))],
  };
}
