import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { GRAPHIFY_PACKAGE, GRAPHIFY_VERSION } from '../../features/graph/graphify/fragments.ts';
import { complaintOf, programOnPath, runProgram, toolsFolder } from '../../workers/servers/programs.ts';

export const INSTALL_LIMIT_MS = 600_000;

/** The path of the real program, which is installed into the tools cache at the first call. */
export async function installGraphify(): Promise<string> {
  const venv = join(toolsFolder(), `graphify-${GRAPHIFY_VERSION}`);
  const [program, python, finished] = ['bin/graphify', 'bin/python', 'installed'].map((path) => join(venv, path));
  if (existsSync(finished) && existsSync(python)) return program;

  console.error(`Installing ${GRAPHIFY_PACKAGE} into ${venv}.`);
  try {
    await rm(venv, { recursive: true, force: true });
    await mkdir(toolsFolder(), { recursive: true });
    if (programOnPath('uv')) {
      await runProgram('uv', ['venv', '--python', '>=3.11.5,<3.15', venv]);
      await runProgram('uv', ['pip', 'install', '--python', python, GRAPHIFY_PACKAGE]);
    } else {
      await runProgram('python3', ['-m', 'venv', venv]);
      await runProgram(python, ['-m', 'pip', 'install', '--quiet', '--no-compile', GRAPHIFY_PACKAGE]);
    }
    await writeFile(finished, '');
    return program;
  } catch (error) {
    throw new Error(
      `GRAPHIFY IS NOT TESTED: ${GRAPHIFY_PACKAGE} could not be installed. It needs uv, or Python 3.11.5 to 3.14 ` +
        `with venv, and access to PyPI.\n${complaintOf(error)}`,
    );
  }
}
