import type { NamedExecutor } from '../platform/executors.ts';
import { storable } from '../platform/markdown/limits.ts';
import { Problem } from '../platform/problem.ts';
import type { Settings } from '../platform/settings.ts';
import { CommandFailure, commandOutput } from '../platform/system/command.ts';
import { formatDuration } from '../workflows/rules/duration.ts';
import { SQL_LIMIT_MS } from '../workflows/rules/time-limits.ts';
import type { Services } from './services.ts';

/** On whose behalf, and in which job, an executor would run. */
export interface Use {
  user: string;
  job: string;
}

export interface Execution {
  /** What it wrote to standard output, also when it failed. */
  output: string;
  /** Null when it ended with status 0. The reason is for the user, and may hold their text: keep it out of logs. */
  failure: { code: CommandFailure['code'] | 'timeout'; reason: string } | null;
}

export function executorsFor({ executors }: Settings, { user, job }: Use): NamedExecutor[] {
  return executors.filter(({ users, jobs }) => jobs.includes(job) && (users === '*' || users.includes(user)));
}

export function findExecutor(settings: Settings, use: Use, name: string): NamedExecutor | undefined {
  return executorsFor(settings, use).find((executor) => executor.name === name);
}

/** The refusal is the same whether the executor does not exist or is somebody else's. */
export function requireExecutor(settings: Settings, use: Use, name: string): NamedExecutor {
  const executor = findExecutor(settings, use, name);
  if (executor) return executor;
  const names = executorsFor(settings, use).map((each) => each.name);
  const advice =
    names.length > 0 ? `Choose from ${names.join(', ')}` : 'The operator allows them in NIGHTLOOM_EXECUTORS';
  const [user, wanted] = [use.user, name].map((text) => JSON.stringify(text));
  throw new Problem('invalid', `${user} has no executor named ${wanted} for ${use.job}. ${advice}.`);
}

/** Work that brings its worker down must not do so for ever. */
export const mostStarts = ({ safeToRepeat }: NamedExecutor) => (safeToRepeat ? 3 : 1);

/** For a `command` step's `limitMs`. It leaves time to record that the executor's own limit was reached. */
export const stepLimitMs = (executor: NamedExecutor | undefined) => (executor?.limitMs ?? 0) + SQL_LIMIT_MS;

/**
 * Runs an executor once, with the prompt on its standard input. It throws only when `signal` aborts. `key` is the
 * same for every attempt at one piece of work, so that a command can tell a repeat.
 */
export async function runExecutor(
  { clock }: Pick<Services, 'clock'>,
  executor: NamedExecutor,
  { user, key, prompt, signal }: { user: string; key: string; prompt: string; signal: AbortSignal },
): Promise<Execution> {
  const { argv, cwd, maxOutputBytes, limitMs } = executor;
  const env = { ...executor.env, NIGHTLOOM_USER: user, NIGHTLOOM_TASK_KEY: key };
  const limit = clock.limit(limitMs, () => new Error(`It took more than ${formatDuration(limitMs)}.`));
  const command = { argv, cwd, env, input: prompt, maxOutputBytes, signal: AbortSignal.any([signal, limit.signal]) };
  const parts: Buffer[] = [];
  let failure: Execution['failure'] = null;
  try {
    for await (const part of commandOutput(command)) parts.push(part);
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof CommandFailure) {
      const shown = executor.showsErrors ? error.errorOutput : '';
      failure = { code: error.code, reason: storable(`${error.message}\n${shown}`).trim() };
    } else if (limit.signal.aborted) failure = { code: 'timeout', reason: limit.signal.reason.message };
    else throw error;
  } finally {
    limit.clear();
  }
  return { output: storable(Buffer.concat(parts).toString()).trimEnd(), failure };
}
