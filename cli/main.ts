#!/usr/bin/env node
// Service units and MCP clients name this file by its path.
import { setFlagsFromString } from 'node:v8';
import { codeOf } from '../platform/problem.ts';
import { FAILED, runCommandLine } from '../workers/cli/program.ts';

// Where memory is plentiful, V8 lets the heap grow to four times what is in use before it collects.
setFlagsFromString('--heap-growing-percent=50');

// A reader such as `head` may leave early, and a terminal may close. Neither may cut the clean-up short.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE') process.exitCode = FAILED;
  });
}

await runCommandLine(process.argv.slice(2));
// A worker that could not say goodbye to a dead server would keep the process alive.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))),
);
process.exit();
