import { draftPrompt, verdictPrompt } from '../../features/blog/prompts.ts';
import type { Findings } from '../../features/digests/digest.ts';
import { dailyReviewPrompt, weeklyReviewPrompt } from '../../features/digests/review-prompt.ts';
import { rollUpPrompt, summaryPrompt } from '../../features/digests/summary-prompt.ts';
import { entityPrompt } from '../../features/entities/job.ts';
import { namesPrompt } from '../../features/graph/extraction/prompt.ts';
import { withPrivateCopy } from '../../features/graph/graphify/private-copy.ts';
import { runGraphify } from '../../features/graph/graphify/program.ts';
import { graphifyPrompt } from '../../features/graph/graphify/prompt.ts';
import { conversationPrompt } from '../../features/memory/conversations/prompt.ts';
import { autotagPrompt } from '../../features/tags-titles/autotag-prompt.ts';
import { titlePrompt } from '../../features/tags-titles/title-prompt.ts';
import type { Prompt } from '../../models/prompt.ts';
import { installGraphify } from '../../test/support/graphify.ts';
import type { Language } from './labelled-passages.ts';

/** The stuff of one call. */
export interface Material {
  language: Language;
  /** From a labelled set. */
  passage: string;
  /** From the diary. */
  notes: [title: string, text: string][];
}

export interface Trial {
  prompt: Prompt<any, any, any>;
  /** A short answer costs so little that it gets this many times the cases. */
  weight?: number;
  prepare(materials: Material[]): Promise<{ inputs: unknown[]; system?: string }>;
  /** The words of a result that should be in the reader's language. */
  wording?(result: any): string[];
}

const QUESTIONS = { en: 'What is known about this?', zh: '关于这件事，有哪些资料？' };

const each = (inputOf: (material: Material) => unknown) => async (materials: Material[]) => ({
  inputs: materials.map(inputOf),
});

function digest(prompt: Trial['prompt'], labelOf = (title: string, _place: number) => title): Trial {
  return {
    prompt,
    prepare: each(({ notes }) => ({
      language: null,
      sources: notes.map(([title, text], place) => ({ label: labelOf(title, place), text, noteIds: [place] })),
    })),
    wording: ({ statements }: Findings) => statements.map(({ text }) => text),
  };
}

/** graphify writes its own questions, so the real program is run to hear them. */
async function graphifyQuestions(materials: Material[]) {
  const program = await installGraphify();
  const notes = materials.map(({ passage }, place) => ({ name: `d${1000 + place}.md`, text: passage }));
  const heard = new Map<string, { system: string; message: string }>();
  await withPrivateCopy(notes, (copy) =>
    runGraphify(
      program,
      copy,
      async (question) => void heard.set(question.document, question),
      AbortSignal.timeout(600_000),
    ),
  );
  if (notes.some(({ name }) => !heard.has(name))) throw new Error('graphify did not ask about every passage.');
  return { inputs: notes.map(({ name }) => heard.get(name)?.message), system: heard.get(notes[0].name)?.system };
}

/** Every prompt but the graph's, dedupe's and the translation's, which have measures of their own. */
export const TRIALS: Trial[] = [
  {
    prompt: autotagPrompt,
    weight: 3,
    prepare: each(({ passage }) => ({ title: null, text: passage })),
    wording: (tags) => tags,
  },
  { prompt: titlePrompt, weight: 2, prepare: each(({ passage }) => passage), wording: (title) => [title] },
  digest(dailyReviewPrompt),
  digest(weeklyReviewPrompt),
  digest(summaryPrompt),
  digest(rollUpPrompt, (_, place) => `2026-03-0${place + 2}`),
  digest(conversationPrompt, () => 'user'),
  digest(entityPrompt),
  digest(draftPrompt),
  {
    prompt: verdictPrompt,
    prepare: each(({ passage, language }) => ({ label: QUESTIONS[language], content: passage })),
  },
  { prompt: namesPrompt, prepare: each(({ passage }) => passage) },
  { prompt: graphifyPrompt, prepare: graphifyQuestions },
];

export const nameOf = (trial: Trial) => trial.prompt.name;
