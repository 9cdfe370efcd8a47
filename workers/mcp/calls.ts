import { z } from 'zod';
import type { Services } from '../../activities/services.ts';
import { requireUser } from '../../platform/db/users.ts';
import { Problem } from '../../platform/problem.ts';
import { describeFaults, expectedProblem, UNEXPECTED } from '../http/problems.ts';
import { type ToolCaller, toolFailure } from './server.ts';

/** Runs tools in this process. A failure is a result, so that the model reads it and can mend its call. */
export function localCaller(services: Services, user: string): ToolCaller {
  return async (tool, given, signal) => {
    try {
      const { data: input, error } = tool.input.safeParse(given);
      if (error) {
        const faults = error.issues.map(({ path, message }) => ({ instancePath: path.join('/'), message }));
        throw new Problem('invalid', `The arguments are not valid. ${describeFaults(given, faults)}`);
      }
      await requireUser(services, user);
      const text = JSON.stringify(z.encode(tool.output, await tool.run(input, { services, user, signal })));
      return { content: [{ type: 'text', text }], structuredContent: JSON.parse(text) };
    } catch (error) {
      const expected = expectedProblem(error, services.settings.home);
      if (!expected && !signal.aborted) services.log.error({ error, tool: tool.name }, 'A tool failed.');
      return toolFailure(expected?.message ?? UNEXPECTED);
    }
  };
}
