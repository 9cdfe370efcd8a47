import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { outageCause } from '../../features/monitoring/index.ts';
import { isConnectionLoss } from '../../platform/db/database.ts';
import { packagePath } from '../../platform/package-root.ts';
import { messageOf, Problem } from '../../platform/problem.ts';
import { say } from '../../platform/system/terminal.ts';
import { loadEnvFile, moveToOwnFolder } from './environment.ts';

export const FAILED = 1;
const WRONG_USAGE = 2;

function exitStatusOf(error: unknown, args: string[]): number {
  if (error instanceof CommanderError && error.exitCode === 0) return 0;
  const message = isConnectionLoss(error)
    ? (outageCause(error)?.message ?? `Postgres does not answer (${messageOf(error)}). \`nightloom doctor\` says more.`)
    : messageOf(error);
  if (args.includes('--json')) process.stdout.write(`${JSON.stringify({ error: message })}\n`);
  // Commander has printed its own message.
  if (error instanceof CommanderError) return WRONG_USAGE;
  say(process.env.NIGHTLOOM_LOG_LEVEL === 'debug' && error instanceof Error ? String(error.stack) : message);
  return error instanceof Problem && ['usage', 'invalid', 'not_found'].includes(error.kind) ? WRONG_USAGE : FAILED;
}

/** Runs one command, and leaves its status in `process.exitCode`. */
export async function runCommandLine(args: string[]): Promise<void> {
  const { version, description } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
  const program = new Command('nightloom').description(description).version(version).exitOverride();
  // An MCP client is waiting for its first answer, so no other command is loaded.
  const servesMcp = args[0] === 'mcp';
  if (servesMcp) (await import('./mcp.ts')).mcpCommand(program);
  else (await import('./commands.ts')).addCommands(program);

  try {
    if (servesMcp) moveToOwnFolder();
    loadEnvFile();
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    process.exitCode = exitStatusOf(error, args);
  }
}
