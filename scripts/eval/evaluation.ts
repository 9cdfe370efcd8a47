import { dedupePrompt } from '../../features/dedupe/prompt.ts';
import { translationPrompt } from '../../features/digests/reading/translation-prompt.ts';
import type { Extraction } from '../../features/graph/extraction/extraction.ts';
import { extractionOf, relationsPrompt } from '../../features/graph/extraction/prompt.ts';
import { readChunk } from '../../features/graph/extraction/reading.ts';
import type { AskAll, Outcome } from './answers.ts';
import { scorePairs } from './dedupe-scores.ts';
import { type Found, scoreGraph } from './graph-scores.ts';
import { readSets } from './labelled-pairs.ts';
import { PASSAGE_SETS, readPassages } from './labelled-passages.ts';
import { nameOf, TRIALS } from './prompt-cases.ts';
import { LANGUAGES, scoreTrial, type Usability, usability } from './prompt-scores.ts';
import type { Draw } from './sampling.ts';
import { scoreTranslation } from './translation-scores.ts';

export const PARTS = [relationsPrompt.name, ...TRIALS.map(nameOf), translationPrompt.name, dedupePrompt.name];

export interface Plan extends Draw {
  data: string;
  only: string[];
  passages: number;
  cases: number;
  pairs: number;
}

const NOTHING = { entities: [], relations: [] };

/** What a passage adds to the graph: the names that need no model, and an answer. */
function published(names: Extraction['entities'], { entities, relations }: Extraction): Found {
  const labels = new Map(entities.map(({ key, label }) => [key, label]));
  return {
    entities: [...entities, ...names].map(({ label, kind }) => ({ name: label, kind })),
    relations: relations.map((each) => ({
      source: labels.get(each.source) ?? 'the note',
      relation: each.relation,
      target: labels.get(each.target),
    })),
  };
}

/** Without `askAll`, only the rules of the graph and of dedupe are measured. */
export async function evaluate(plan: Plan, askAll?: AskAll) {
  const wants = (part: string) => plan.only.includes(part);
  const trials = TRIALS.filter((trial) => wants(nameOf(trial)));
  // Every file is read before the first call, so that a missing one is not found an hour later.
  const passages = wants('graph') || (askAll && trials.length > 0) ? readPassages(plan.data, plan) : undefined;
  const [wholeSets, sampledSets] = [Infinity, plan.pairs].map((pairs) =>
    wants('dedupe') ? readSets(plan.data, plan, pairs) : [],
  );
  const [graph, dedupe, prompts] = [[], [], [] as Usability[]];

  for (const language of passages && wants('graph') ? LANGUAGES : []) {
    const sample = passages[language].slice(0, plan.passages);
    const readings = sample.map(({ text }) => readChunk(text));
    const asked = readings.filter(({ claims }) => claims.length > 0);
    const outcomes = await askAll?.(
      relationsPrompt,
      asked.map(({ claims }) => claims),
    );
    const scoreWith = (answerTo: (reading: (typeof readings)[number]) => Extraction) =>
      scoreGraph(
        sample,
        readings.map((reading) => published(reading.entities, answerTo(reading))),
      );
    if (outcomes) prompts.push(usability('graph', language, outcomes));
    graph.push({
      set: PASSAGE_SETS[language],
      passages: sample.length,
      no_model: scoreWith(() => NOTHING),
      unchecked: scoreWith(({ claims }) => extractionOf(claims)),
      published: outcomes ? scoreWith((reading) => outcomes[asked.indexOf(reading)]?.result ?? NOTHING) : null,
    });
  }

  for (const trial of askAll && passages ? trials : [])
    prompts.push(...(await scoreTrial(trial, passages, plan, askAll)));
  if (askAll && wants('translation')) prompts.push(...(await scoreTranslation(plan, askAll)));

  const verdicts: Record<string, Outcome<unknown, boolean>[]> = { en: [], zh: [] };
  for (const [place, set] of wholeSets.entries()) {
    const judge = async (pairs: [string, string][]) => {
      const outcomes = await askAll(dedupePrompt, pairs);
      verdicts[set.name.slice(-2)].push(...outcomes);
      return outcomes.map(({ result }) => result === true);
    };
    dedupe.push({
      set: set.name,
      rules_alone: await scorePairs(set, async (pairs) => pairs.map(() => true)),
      with_model: askAll ? await scorePairs(sampledSets[place], judge) : null,
    });
  }
  if (askAll && wants('dedupe')) prompts.push(...LANGUAGES.map((each) => usability('dedupe', each, verdicts[each])));
  return { graph, prompts, dedupe };
}

export type Scores = Awaited<ReturnType<typeof evaluate>>;
