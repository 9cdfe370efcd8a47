import type { Step } from '../../../activities/job.ts';
import { recipeOf } from '../../../activities/worklist.ts';
import { plainText } from '../../../platform/markdown/plain-text.ts';
import { modelOf, type Settings, signalGapMs } from '../../../platform/settings.ts';
import { graphifyPrompt } from '../graphify/prompt.ts';
import type { GraphRecipe } from '../states-store.ts';
import { graphPrompt } from './prompt.ts';
import { chunkText, saveExtraction, unextractedChunks } from './store.ts';

export const GRAPH_JOB = 'graph-evolve';

export const NOTHING = { entities: [], relations: [] };

/** Shown a chunk of nothing but images and addresses, a model makes names up, and the chunk would be set aside. */
export const hasWords = (chunk: string) => /\p{L}/u.test(plainText(chunk));

/** One model call for each chunk of text, whichever notes hold it. */
export const extract: Step = {
  name: 'extract',
  executor: 'model',
  prompts: [graphPrompt],
  keyedByInput: true,
  due: ({ user, recipe, run, settings }) =>
    unextractedChunks(user, recipe, run?.started_at ?? null, signalGapMs(settings)),

  async run({ user, id: hash }, { db, recipe, ask, commit }) {
    const text = await chunkText(db, user, hash);
    const found = text && (hasWords(text) ? await ask(graphPrompt, text) : NOTHING);
    await commit(async (tx) => ({ processed: found ? await saveExtraction(tx, user, hash, recipe, found) : 0 }));
  },
};

/** The same chunks under graphify's recipe. They are read many at a time by `graphifyActivity`, and not by `run`. */
export const graphifyStep: Step = { ...extract, prompts: [graphifyPrompt] };

export function extractorOf(settings: Settings): Step {
  return settings.graphifyProgram ? graphifyStep : extract;
}

export function graphRecipe(settings: Settings): GraphRecipe {
  return { job: GRAPH_JOB, model: modelOf(settings, GRAPH_JOB), suffix: recipeOf(extractorOf(settings), '') };
}
