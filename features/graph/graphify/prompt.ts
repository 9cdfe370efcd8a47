import { z } from 'zod';
import type { Prompt } from '../../../models/prompt.ts';
import { sentencesIn, wordsOf } from '../../../platform/text/words.ts';
import { MAX_NAME_CHARS } from '../names/entity-names.ts';
import { mentionsIn, namesAmong } from '../names/names.ts';
import { type Fragment, GRAPHIFY_RELATIONS, GRAPHIFY_VERSION, groundFragment } from './fragments.ts';

const MAX_NODES = 12;
const MAX_EDGES = 10;
const FEWEST_NODES = 3;
const SPARE_NODES = 2;
/** An ideograph counts as a word. */
const WORDS_FOR_A_NODE = 12;

const REMINDER = 'List the people, things and concepts that this source names. Copy each label exactly from it.';

const name = z.string().meta({ minLength: 1, maxLength: MAX_NAME_CHARS });
const relation = z.string().meta({ enum: GRAPHIFY_RELATIONS });

const schemaOf = (mostNodes: number, mostEdges: number) =>
  z.object({
    nodes: z.array(z.object({ label: name, id: name })).meta({ maxItems: mostNodes }),
    edges: z.array(z.object({ source: name, target: name, relation })).meta({ maxItems: mostEdges }),
  });

/** A small model fills both lists with repeats, so a short document gets less room. */
function schemaFor(message: string) {
  const document = /<untrusted_source\b[^>]*>(.*)<\/untrusted_source>/s.exec(message)?.[1] ?? message;
  const names = namesAmong(mentionsIn(document)).length;
  const nodes = Math.max(names + SPARE_NODES, Math.ceil(wordsOf(document).length / WORDS_FOR_A_NODE), FEWEST_NODES);
  return schemaOf(Math.min(nodes, MAX_NODES), Math.min(sentencesIn(document).length + 1, MAX_EDGES));
}

/** graphify's own question, which brings its `system` with it, held to the part of its schema that the graph uses. */
export const graphifyPrompt: Prompt<string, Fragment, Fragment> = {
  name: 'graphify',
  system: `graphify ${GRAPHIFY_VERSION}`,
  // After so long a `system`, a small model copies its examples unless the task is said again.
  render: (message) => `${message}\n\n${REMINDER}`,
  schema: schemaOf(MAX_NODES, MAX_EDGES),
  schemaFor,
  maxAnswerTokens: 1536,
  read(fragment, message) {
    // Only for what it throws, by which the gate notices a model that makes everything up.
    groundFragment(fragment, message);
    return fragment;
  },
  sample: `<untrusted_source path="sample.md">
Guido van Rossum created Python in Amsterdam. Django uses Python. Instagram depends on Django.
</untrusted_source>`,
};
