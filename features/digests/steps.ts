import type { Step, StepContext } from '../../activities/job.ts';
import { BadAnswer, ModelUnavailable } from '../../models/errors.ts';
import type { Prompt } from '../../models/prompt.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { DIGEST_KINDS } from '../../platform/time/periods.ts';
import type { Counts } from '../../workflows/rules/run.ts';
import { clearStaleFindings } from '../lint/index.ts';
import type { DigestKind, Findings, Reading } from './digest.ts';
import { draftOf, type MoreFacts } from './draft.ts';
import {
  completeDraft,
  type DraftReading,
  digestsToDraft,
  dropDraft,
  findReading,
  holdDigest,
  type OwedDigest,
  publishDraft,
  readingsToMake,
  saveDraft,
  saveProgress,
} from './drafts-store.ts';
import { wakeDigestFiles } from './files/files-store.ts';
import { notifyOfDigests } from './notification.ts';
import { staleRollUps } from './periods-store.ts';
import { joinFindings } from './reading/findings.ts';
import { readOrQuote } from './reading/read-or-quote.ts';
import { beginTranslation, goOnTranslating, type Progress } from './reading/translation.ts';
import { translationPrompt } from './reading/translation-prompt.ts';

/** How one kind of digest is made. */
export interface Recipe {
  kind: DigestKind;
  // biome-ignore lint/suspicious/noExplicitAny: each prompt has an answer of its own shape.
  prompt: Prompt<Reading, any, Findings>;
  facts?: MoreFacts;
}

const rollUpsOf = (part: DigestKind) =>
  (Object.keys(DIGEST_KINDS) as DigestKind[]).filter((kind) =>
    DIGEST_KINDS[kind].madeFrom.some((each) => each === part),
  );

/** Stores the result once every reading has its findings. A run counts the digests of its own kind. */
async function finish(tx: Queryable, job: DigestKind, { id, kind, user }: OwedDigest): Promise<Counts> {
  const draft = await completeDraft(tx, id);
  if (!draft) return { processed: 0 };
  const findings = joinFindings(draft.findings);
  const told = findings.statements.length > 0;
  await publishDraft(tx, id, told ? { ...findings, language: draft.language, facts: draft.facts } : null);
  await staleRollUps(tx, id, rollUpsOf(kind));
  await clearStaleFindings(tx, id);
  await wakeDigestFiles(tx, user);
  await notifyOfDigests(tx, kind, user);
  return kind === job ? { processed: Number(told) } : { processed: 0, parts: 1 };
}

/** Makes a reading's next call. A translation that the model keeps failing at is given up, so that it cannot cost the digest. */
async function advance(context: StepContext, prompt: Recipe['prompt'], draft: DraftReading): Promise<Progress> {
  const { ask, retry } = context;
  const { reading, findings, trip } = draft;
  if (!findings || !trip)
    return beginTranslation(await readOrQuote(context, prompt, reading), reading.sources, reading.language);
  try {
    return goOnTranslating(findings, trip, await ask(translationPrompt, trip.sentences));
  } catch (error) {
    const failed =
      error instanceof BadAnswer ? retry : error instanceof ModelUnavailable && error.code === 'model_failing';
    if (failed) return { findings, trip: null };
    throw error;
  }
}

/** The two steps in which `job` makes digests of the recipe's kind, which are its own or its parts. */
export function makingSteps(job: DigestKind, { kind, prompt, facts }: Recipe): Step[] {
  const { unit } = DIGEST_KINDS[kind];
  return [
    {
      name: `draft-${unit}`,
      executor: 'sql',
      readsParses: true,
      due: () => digestsToDraft(job, kind),
      run: ({ inputHash }, { commit }) =>
        commit(async (tx) => {
          const [id = 0, version = 0] = inputHash.split(' ').map(Number);
          const digest = await holdDigest(tx, id, version);
          if (!digest) return { processed: 0 };
          await saveDraft(tx, digest, await draftOf(tx, digest, facts));
          return finish(tx, job, digest);
        }),
    },
    {
      name: `read-${unit}`,
      executor: 'model',
      urgent: true,
      readsParses: true,
      prompts: [prompt, translationPrompt],
      due: ({ run }) => readingsToMake(job, kind, run),

      async run({ inputHash }, context) {
        const { db, commit } = context;
        const id = Number(inputHash);
        const before = await findReading(db, id);
        if (!before) return;
        const progress = before.whole ? await advance(context, prompt, before) : undefined;
        await commit(async (tx): Promise<Counts> => {
          const digest = await holdDigest(tx, before.digestId, before.version);
          if (!digest) return { processed: 0 };
          if (!progress || !(await findReading(tx, id))?.whole) {
            await dropDraft(tx, digest.id);
            return { processed: 0 };
          }
          await saveProgress(tx, id, progress);
          return { readings: Number(!progress.trip), ...(await finish(tx, job, digest)) };
        });
      },
    },
  ];
}
