import {
  GRAPHIFY_PACKAGE,
  GRAPHIFY_VERSION,
  graphifyVersion,
  runGraphify,
  withPrivateCopy,
} from '../../../features/graph/index.ts';
import { messageOf } from '../../../platform/problem.ts';
import type { Settings } from '../../../platform/settings.ts';
import { CommandFailure } from '../../../platform/system/command.ts';
import { MINUTE } from '../../../workflows/rules/duration.ts';
import { lastLines } from '../../servers/programs.ts';
import { type Check, failed, ok, warning } from './check.ts';

const TRIAL_LIMIT_MS = MINUTE;
const SAMPLE = { name: 'sample.md', text: 'Django is written in Python.' };
const ANSWER = { nodes: [{ id: 'django', label: 'Django' }], edges: [] };
const INSTALL = `Run \`uv tool install '${GRAPHIFY_PACKAGE}'\`, or the same with \`pipx install\`. If it is not on PATH, set NIGHTLOOM_GRAPHIFY_PROGRAM.`;

/** A trial run with no model behind it, since graphify starts without its `ollama` extra and fails only at a call. */
export async function checkGraphify({ graphifyProgram: program }: Settings): Promise<Check[]> {
  if (!program) return [];
  const signal = AbortSignal.timeout(TRIAL_LIMIT_MS);
  try {
    return await withPrivateCopy([SAMPLE], async (copy) => {
      const version = await graphifyVersion(program, copy, signal);
      const fragments = await runGraphify(program, copy, async () => ANSWER, signal);
      if (!fragments.has(SAMPLE.name)) return [failed('graphify', 'It left a sample out of its graph.', INSTALL)];
      if (version === GRAPHIFY_VERSION) return [ok('graphify', version)];
      return [
        warning('graphify', `It works on a sample, but is not ${GRAPHIFY_VERSION}, the tested version.`, INSTALL),
      ];
    });
  } catch (error) {
    const said = error instanceof CommandFailure ? lastLines(error.errorOutput) : '';
    return [failed('graphify', `${messageOf(error)}\n${said}`.trim(), INSTALL)];
  }
}
