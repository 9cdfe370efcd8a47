import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { vi } from 'vitest';
import { packagePath } from '../../platform/package-root.ts';
import { freePort } from '../../workers/servers/ports.ts';
import { httpClient } from './nightloom.ts';
import { tempFolder, until, whenFinished } from './servers.ts';

const SETTING = /^(NIGHTLOOM_(?!CACHE)|TEMPORAL_|OLLAMA_|DATABASE_URL)/;

/** Where nothing listens. With no server named, a service would use the developer's Ollama or start its own. */
const NO_MODELS = { OLLAMA_HOST: `127.0.0.1:${await freePort()}`, NIGHTLOOM_DOWNLOADS: 'off' };

/** None of the developer's own settings may reach the process under test. */
const inherited = () => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !SETTING.test(name))),
  ...NO_MODELS,
});

/** The built command line in a process of its own, which is stopped when the test finishes. */
export function spawnNightloom(args, env, { cwd = tempFolder(), program = packagePath('dist/cli/main.js') } = {}) {
  const child = spawn(process.execPath, [program, ...args], {
    cwd,
    env: { ...inherited(), ...env },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const exited = once(child, 'close').then(([status]) => ({ status, ...output }));
  function kill(signal = 'SIGKILL') {
    child.kill(signal as NodeJS.Signals);
    return exited;
  }
  whenFinished(() => {
    child.kill('SIGCONT');
    return kill('SIGTERM');
  });
  return { child, output, exited, kill };
}

let turn: Promise<unknown> = Promise.resolve();

/** Loading the program costs far more than most commands do. They borrow this process's surroundings, one at a time. */
function runInProcess(args, env, { cwd = tempFolder() } = {}) {
  const ended = turn.then(async () => {
    const { runCommandLine } = await import('../../workers/cli/program.ts');
    const output = { stdout: '', stderr: '' };
    const before = { env: process.env, cwd: process.cwd() };
    const spies = (['stdout', 'stderr'] as const).map((name) =>
      vi.spyOn(process[name], 'write').mockImplementation((text) => {
        output[name] += text;
        return true;
      }),
    );
    process.env = { ...inherited(), ...env };
    process.chdir(cwd);
    try {
      await runCommandLine(args);
      return { status: process.exitCode ?? 0, ...output };
    } finally {
      for (const spy of spies) spy.mockRestore();
      [process.env, process.exitCode] = [before.env, undefined];
      process.chdir(before.cwd);
    }
  });
  turn = ended.catch(() => {});
  return ended;
}

/**
 * Runs a command to its end. It gets a process of its own if it serves, if it uses the standard streams as files, if
 * `env` holds more than Nightloom's settings, or if `ownProcess` or `program` asks for one.
 */
export async function nightloom(args, env, options: any = {}) {
  const apart =
    options.ownProcess ||
    options.program ||
    ['up', 'worker', 'mcp'].includes(args[0]) ||
    args.includes('-') ||
    Object.keys(env).some((name) => !SETTING.test(name));
  const result = await (apart ? spawnNightloom(args, env, options).exited : runInProcess(args, env, options));
  return { ...result, json: args.includes('--json') && result.stdout ? JSON.parse(result.stdout) : undefined };
}

/** Starts `up` or `worker`, and waits until it says that it is running. */
export async function serve(args, env, options?) {
  const running = spawnNightloom([...args, '--json'], env, options);
  await until(
    `nightloom ${args[0]} runs`,
    () => running.output.stdout.endsWith('}\n') || running.child.exitCode !== null,
  );
  const info = JSON.parse(running.output.stdout);
  if (info.error) throw new Error(running.output.stderr);
  return { ...running, info, http: httpClient(info.api, env.NIGHTLOOM_TOKEN) };
}
