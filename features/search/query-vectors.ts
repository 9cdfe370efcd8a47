import type { Services } from '../../activities/services.ts';
import { embedModelOf } from '../../models/embed-model-store.ts';
import { asQuery } from '../../models/embedding.ts';
import { BUILT_IN_MODEL } from '../../models/encoders/catalogue.ts';
import { BadAnswer, ModelUnavailable } from '../../models/errors.ts';
import { sameModel } from '../../models/model-names.ts';
import { listAbsences } from '../../models/store.ts';
import { ENCODER_QUERY_LIMIT_MS } from '../../workflows/rules/time-limits.ts';
import { type EmbeddedQuery, vectorModels } from './vectors-store.ts';

export interface QueryVectors {
  /** One for each model that made some of the user's vectors and has answered. */
  embedded: EmbeddedQuery[];
  /** Why there is none, or one is missing. */
  obstacles: string[];
}

async function whyNoVectors(services: Services): Promise<string> {
  const model = await embedModelOf(services);
  const absence = (await listAbsences(services.db)).find((each) => sameModel(each.model, model));
  const obstacle = model === BUILT_IN_MODEL ? services.encoders.obstacle('embedder') : undefined;
  return absence?.reason ?? obstacle?.message ?? 'No note has been embedded yet.';
}

async function vectorOf({ gate, encoders, clock }: Services, model: string, query: string): Promise<number[]> {
  if (model !== BUILT_IN_MODEL) return gate.embedQuery(model, asQuery(model, query));
  const late = () => new ModelUnavailable('model_overloaded', 'The built-in embedder is still loading.');
  const [vector = []] = await clock.within(ENCODER_QUERY_LIMIT_MS, late, new AbortController().signal, (signal) =>
    encoders.embed([query], { signal, urgent: true }),
  );
  return [...vector];
}

export async function embedQuery(services: Services, user: string, query: string): Promise<QueryVectors> {
  const models = await vectorModels(services.db, user);
  if (models.length === 0) return { embedded: [], obstacles: [await whyNoVectors(services)] };

  const answers = await Promise.all(
    models.map(async (model) => {
      try {
        return { model, vector: await vectorOf(services, model, query) };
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
