import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { packagePath } from '../../platform/package-root.ts';
import { codeOf, messageOf, Problem } from '../../platform/problem.ts';
import { decodeText } from '../../platform/text/decode-text.ts';

/** An MCP client starts us in whatever project it has open, whose `.env` may name that project's own database. */
export function moveToOwnFolder(): void {
  const home = process.env.NIGHTLOOM_HOME?.trim();
  if (home) process.env.NIGHTLOOM_HOME = resolve(home);
  process.chdir(packagePath('.'));
}

/** Adds what `.env` in the working folder says. A variable that is already set wins. */
export function loadEnvFile(): void {
  try {
    const { text } = decodeText(readFileSync('.env'));
    for (const [name, value] of Object.entries(parseEnv(text.replace(/\r\n?/g, '\n')))) process.env[name] ??= value;
  } catch (cause) {
    // A Python virtual environment is often a folder of this name.
    if (['ENOENT', 'EISDIR'].includes(codeOf(cause) ?? '')) return;
    throw new Problem('usage', `.env cannot be read (${messageOf(cause)}).`, { cause });
  }
}
