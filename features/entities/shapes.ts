import { z } from 'zod';
import { citation } from '../facts/index.ts';
import { storableText } from '../route.ts';

const MAX_NAME_CHARS = 200;

export const entityName = storableText.trim().min(1, 'A name cannot be blank').max(MAX_NAME_CHARS);
export const entityKind = storableText
  .trim()
  .toLowerCase()
  .min(1, 'A kind cannot be blank')
  .max(40)
  .refine((kind) => kind !== 'note' && kind !== 'tag', 'The graph keeps the kinds "note" and "tag" for itself');

const evidence = z.array(z.object({ note: z.string(), quote: z.string() }));
const named = z.object({ id: z.int(), name: z.string() });

export const entity = named.extend({
  kind: z.string(),
  aliases: z.array(z.string()),
  note: z.string().nullable().describe('The key of the note that is about it.'),
  node: z.string().describe('Its id in the graph.'),
  mentions: z.int().describe('In how many notes.'),
  hidden: z.boolean(),
  in_doubt: z.boolean().describe('It may be two of one name.'),
});

export const corrected = entity.extend({ correction: z.int().describe('The id by which this is undone.') });

export const page = entity.extend({
  summary: z.array(z.object({ text: z.string(), evidence })).nullable(),
  facts: z.array(
    z.object({
      text: z.string(),
      valid_from: z.date(),
      valid_to: z.date().nullable(),
      evidence,
      replaced_by: citation.nullable(),
    }),
  ),
  related: z.array(
    named.extend({
      kind: z.string(),
      relation: z.string(),
      outgoing: z.boolean(),
      valid_to: z.date().nullable(),
      evidence,
    }),
  ),
  notes: evidence,
});

export const correction = z.object({
  id: z.int(),
  action: z.enum(['merge', 'split', 'change', 'dismiss']),
  entity: z.string(),
  detail: z.string(),
  created_at: z.date(),
});

export const proposal = z.object({
  id: z.string(),
  action: z.enum(['merge', 'split']),
  entity: named,
  into: named.nullable(),
  notes: z.array(z.string()).describe('Those that a split would set apart.'),
  reason: z
    .string()
    .describe('`spelling`, `shortened`, `initials`, `part`; `title`, `works_at`, `lives_in`, `born_in`.'),
  evidence,
});
