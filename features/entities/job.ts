import { z } from 'zod';
import { defineJob } from '../../activities/job.ts';
import { byteLength } from '../../platform/markdown/limits.ts';
import { digestPrompt, points, READING_BYTES, readOrQuote, SOURCE_OVERHEAD_BYTES, topics } from '../digests/index.ts';
import { readEntities } from '../graph/index.ts';
import { readFacts } from './page.ts';
import { entitiesToSummarise, saveSummary } from './page-store.ts';

/** The newest so many facts are read. */
const MOST_SOURCES = 12;

export const entityPrompt = digestPrompt({
  name: 'entity',
  task: `You write a short profile of one person or thing. Each numbered source is a sentence from somebody's notes, \
newest first, and its title is the name of the person or thing.

points: what is most worth knowing about them, at most 5 items, each about a different matter. Keep names and \
numbers exactly.`,
  schema: z.object({ points, topics }),
});

export const entitySummaries = defineJob({
  name: 'entity-summaries',
  summary: "Sums up what holds now of each user's most mentioned entities, in sentences checked against their quotes.",
  triggers: { at: () => ({ hour: 5, minute: 0 }) },

  steps: [
    {
      name: 'summarise',
      executor: 'model',
      readsParses: true,
      prompts: [entityPrompt],
      due: entitiesToSummarise,

      async run({ inputHash, ...item }, context) {
        const [user, id] = [item.user ?? '', Number(item.id)];
        const [entity] = await readEntities(context.db, user, [id]);
        const label = entity?.name ?? '';
        let bytes = 0;
        const quotes = (await readFacts(context.db, user, id)).facts
          .flatMap(({ valid_to, evidence }) => (valid_to ? [] : evidence.slice(0, 1)))
          .filter(({ quote }, place) => {
            bytes += byteLength(label + quote) + SOURCE_OVERHEAD_BYTES;
            return place < MOST_SOURCES && bytes <= READING_BYTES;
          });
        const sources = quotes.map(({ quote }, place) => ({ label, text: quote, noteIds: [place] }));
        // One sentence is its own summary.
        const found = sources.length > 1 && (await readOrQuote(context, entityPrompt, { sources, language: null }));
        const statements = found ? found.statements.map(({ text, noteIds }) => ({ text, sources: noteIds })) : [];
        await context.commit((tx) => saveSummary(tx, { user, id, inputHash }, found ? quotes : [], statements));
      },
    },
  ],
});
