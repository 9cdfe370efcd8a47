import { z } from 'zod';
import { noteKey } from '../route.ts';
import { defineTool } from '../tool.ts';
import { listSuggestions } from './operations.ts';
import { suggestion } from './routes.ts';

const LIMIT = 10;

export const suggestLinks = defineTool({
  name: 'suggest_links',
  description: 'List the best links that notes lack, each with the sentence that shows why.',
  effect: 'reads',
  input: z.strictObject({ key: noteKey.optional().describe("Only this note's.") }),
  output: z.object({ items: z.array(suggestion.omit({ editable: true })) }),
  run: ({ key }, { services, user }) => listSuggestions(services, user, { note: key, dismissed: false, limit: LIMIT }),
});
