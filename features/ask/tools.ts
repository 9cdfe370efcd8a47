import { SECOND } from '../../workflows/rules/duration.ts';
import { defineTool } from '../tool.ts';
import { ask } from './operations.ts';
import { answer, asking } from './routes.ts';

/** Most clients give a call up after a minute, and would then not have the quotes either. */
const WRITING_MS = 45 * SECOND;

const askTool = defineTool({
  name: 'ask',
  description:
    'Answer a question from the memories and notes, with the quotes behind it. `answer` is null where they do not say.',
  effect: 'reads',
  input: asking,
  output: answer,
  run: (request, { services, user, signal }) => ask(services, user, request, { signal, writingMs: WRITING_MS }),
});

export const askTools = [askTool];
