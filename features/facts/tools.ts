import { z } from 'zod';
import { defineTool } from '../tool.ts';
import { undoReplacement } from './operations.ts';

const undo = defineTool({
  name: 'undo_replacement',
  description: 'Say that a fact which is marked as replaced still holds.',
  effect: 'changes',
  repeatable: true,
  input: z.strictObject({ id: z.int().positive().describe("From a memory's `replaced`.") }),
  output: z.object({ undone: z.int() }),
  async run({ id }, { services, user }) {
    await undoReplacement(services, user, id);
    return { undone: id };
  },
});

export const factTools = [undo];
