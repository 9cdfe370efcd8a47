import { z } from 'zod';
import { Problem } from '../../platform/problem.ts';
import { noteKey } from '../route.ts';
import { defineTool } from '../tool.ts';
import { changeEntity, getEntity, mergeEntity, splitEntity, undoCorrection } from './operations.ts';
import { corrected, entityKind, entityName, page } from './shapes.ts';

/** Of the facts that hold, of those that have ended, and of the other lists. */
const MOST_LINES = 20;

const getEntityTool = defineTool({
  name: 'get_entity',
  description:
    'Read all that is known of a person or thing: what holds now, what held until when, and its relations, with quotes.',
  effect: 'reads',
  input: z.strictObject({ entity: entityName.describe('A name or id.') }),
  output: page,
  async run({ entity }, { services, user }) {
    const { facts, related, notes, ...rest } = await getEntity(services, user, entity);
    const some = <Line>(lines: Line[]) => lines.slice(0, MOST_LINES);
    const [holding, ended] = [facts.filter(({ valid_to }) => !valid_to), facts.filter(({ valid_to }) => valid_to)];
    return { ...rest, facts: [...some(holding), ...some(ended)], related: some(related), notes: some(notes) };
  },
});

const correctEntity = defineTool({
  name: 'correct_entity',
  description: 'Make one lasting correction to an entity, or undo one.',
  effect: 'changes',
  input: z.strictObject({
    entity: entityName.optional().describe('A name or id.'),
    merge_into: entityName.optional().describe('Another.'),
    split_off: z.array(noteKey).min(1).optional().describe('Keys of memories that mean a namesake.'),
    name: entityName.optional().describe('New.'),
    kind: entityKind.optional().describe('New.'),
    hidden: z.boolean().optional().describe('From the graph.'),
    undo: z.int().positive().optional().describe("A correction's id."),
  }),
  output: corrected.partial().extend({ undone: z.int().optional() }),
  async run({ entity, merge_into, split_off, undo, ...change }, { services, user }) {
    const asked = [merge_into, split_off, undo, change.name ?? change.kind ?? change.hidden].filter(
      (each) => each !== undefined,
    );
    if (asked.length !== 1)
      throw new Problem('invalid', 'Give one of: merge_into; split_off; undo; name, kind or hidden.');
    if (undo !== undefined) return undoCorrection(services, user, undo).then(() => ({ undone: undo }));
    if (entity === undefined) throw new Problem('invalid', 'Say which entity.');
    if (merge_into) return mergeEntity(services, user, entity, merge_into);
    return split_off ? splitEntity(services, user, entity, split_off) : changeEntity(services, user, entity, change);
  },
});

export const entityTools = [getEntityTool, correctEntity];
