#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { outageCause } from '../activities/health/outage.ts';
import { packagePath } from '../adapters/package-root.ts';
import { codeOf, messageOf, Problem } from '../core/problem.ts';
import { isConnectionLoss } from '../store/database.ts';
import { say } from './command.ts';
import { loadEnvFile, moveToOwnFolder } from './environment.ts';

const [FAILED, WRONG_USAGE] = [1, 2];

function exitStatusOf(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === 0) return 0;
  const message = isConnectionLoss(error)
    ? (outageCause(error)?.message ?? `Postgres does not answer (${messageOf(error)}). \`nightloom doctor\` says more.`)
    : messageOf(error);
  if (process.argv.includes('--json')) process.stdout.write(`${JSON.stringify({ error: message })}\n`);
  // Commander has printed its own message.
  if (error instanceof CommanderError) return WRONG_USAGE;
  say(process.env.NIGHTLOOM_LOG_LEVEL === 'debug' && error instanceof Error ? String(error.stack) : message);
  return error instanceof Problem && ['usage', 'invalid', 'not_found'].includes(error.kind) ? WRONG_USAGE : FAILED;
}

// A reader such as `head` may leave early, and a terminal may close. Neither may cut the clean-up short.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE') process.exitCode = FAILED;
  });
}

const { version, description } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
const program = new Command('nightloom').description(description).version(version).exitOverride();
// An MCP client is waiting for its first answer, so no other command is loaded.
const servesMcp = process.argv[2] === 'mcp';
const commands = servesMcp
  ? [(await import('./commands/mcp.ts')).mcpCommand]
  : (await import('./commands.ts')).COMMANDS;
for (const add of commands) add(program);

try {
  if (servesMcp) moveToOwnFolder();
  loadEnvFile();
  await program.parseAsync();
} catch (error) {
  process.exitCode = exitStatusOf(error);
}
// A worker that could not say goodbye to a dead server would keep the process alive.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))),
);
process.exit();
