import type { Scope, Step } from '../../../activities/job.ts';
import { recipeOf } from '../../../activities/worklist.ts';
import type { Sql } from '../../../platform/db/database.ts';
import { plainText } from '../../../platform/markdown/plain-text.ts';
import { modelOf, type Settings, signalGapMs } from '../../../platform/settings.ts';
import { changedNotes } from '../changes-store.ts';
import { graphifyPrompt } from '../graphify/prompt.ts';
import type { GraphRecipe } from '../states-store.ts';
import type { Extraction } from './extraction.ts';
import { namesPrompt, relationsPrompt } from './prompt.ts';
import { readChunk } from './reading.ts';
import { chunkText, EVERY_CHUNK, hasExtraction, saveExtraction, unextractedChunks, WORTH_ASKING } from './store.ts';

export const GRAPH_JOB = 'graph-evolve';

export const NOTHING = { entities: [], relations: [] };

/** Shown a chunk of nothing but images and addresses, a model makes names up, and the chunk would be set aside. */
export const hasWords = (chunk: string) => /\p{L}/u.test(plainText(chunk));

const chunksDue =
  (which: Sql) =>
  async ({ db, user, recipe, run, settings }: Scope) => {
    const changed = await changedNotes(db, user, recipe);
    return unextractedChunks(user, recipe, run?.started_at ?? null, signalGapMs(settings), which, changed);
  };

/** At most one model call for each chunk of text, whichever notes hold it. */
export const extract: Step = {
  name: 'extract',
  executor: 'model',
  prompts: [relationsPrompt, namesPrompt],
  keyedByInput: true,
  due: chunksDue(WORTH_ASKING),

  async run({ user, id: hash }, { db, services, model, recipe, signal, ask, commit }) {
    async function answerFor(text: string): Promise<Extraction> {
      const { claims, needsNames } = readChunk(text);
      if (needsNames) return ask(namesPrompt, text);
      if (claims.length > 0) return ask(relationsPrompt, claims);
      // Without a model to read the rest, a graph stays as the earlier one left it.
      if (await hasExtraction(db, user, hash)) await services.gate.inspect(model, signal);
      return NOTHING;
    }
    const text = await chunkText(db, user, hash);
    const found = text && (await answerFor(text));
    await commit(async (tx) => ({ processed: found ? await saveExtraction(tx, user, hash, recipe, found) : 0 }));
  },
};

/** Every chunk, under graphify's recipe. They are read many at a time by `graphifyActivity`, and not by `run`. */
export const graphifyStep: Step = { ...extract, prompts: [graphifyPrompt], due: chunksDue(EVERY_CHUNK) };

export function extractorOf(settings: Settings): Step {
  return settings.graphifyProgram ? graphifyStep : extract;
}

export function graphRecipe(settings: Settings): GraphRecipe {
  return { job: GRAPH_JOB, model: modelOf(settings, GRAPH_JOB), suffix: recipeOf(extractorOf(settings), '') };
}
