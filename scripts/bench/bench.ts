import { cpSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '../../platform/problem.ts';
import { columns } from '../../platform/system/terminal.ts';
import { stopAll } from './processes.ts';
import { SCENES } from './scenes.ts';
import { generateVault, noteFiles } from './vaults.ts';

const USAGE = `Usage: npm run bench -- [--vault DIR] [--notes N] [--rows N] [--writers N] [--only ${Object.keys(SCENES).join('|')}]`;

function readArguments(args) {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({ args, options: { vault: text, only: text, notes: text, rows: text, writers: text } });
  const vault = values.vault && resolve(process.env.INIT_CWD ?? '', values.vault);
  if (values.only && !Object.hasOwn(SCENES, values.only)) throw new Error(`There is no scene named ${values.only}.`);
  if (vault && !(existsSync(vault) && noteFiles(vault).length > 0)) throw new Error(`${vault} holds no notes.`);
  if (!existsSync('/proc/self/smaps_rollup')) throw new Error("The benchmarks need Linux's /proc.");
  return { vault, options: values, scenes: values.only ? [values.only] : Object.keys(SCENES) };
}

/** Prints what was measured beside its target, and returns the exit status. */
export async function bench(args: string[]): Promise<number> {
  let asked: ReturnType<typeof readArguments>;
  try {
    asked = readArguments(args);
  } catch (error) {
    console.error(`${messageOf(error)}\n${USAGE}`);
    return 2;
  }

  const folders: string[] = [];
  function tempFolder() {
    folders.push(mkdtempSync(join(tmpdir(), 'nightloom-bench-')));
    return folders.at(-1);
  }
  /** A copy for each scene, since some edit it. */
  function newVault() {
    const folder = tempFolder();
    if (asked.vault) cpSync(asked.vault, folder, { recursive: true, dereference: true });
    else generateVault(folder);
    return folder;
  }
  async function cleanUp() {
    await stopAll();
    for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => cleanUp().then(() => process.exit(1)));

  const rows = [];
  try {
    for (const name of asked.scenes) {
      console.error(`Running ${name}, at a load of ${loadavg()[0].toFixed(1)} on ${availableParallelism()} cores.`);
      rows.push(...(await SCENES[name]({ vault: newVault(), tempFolder, options: asked.options })));
    }
  } finally {
    await cleanUp();
    const lines = rows.map(({ what, measured, target, met }) => [what, measured, target, met ? 'ok' : 'MISSED']);
    console.log(columns([[asked.vault ?? 'A generated vault', 'MEASURED', 'TARGET', ''], ...lines]).join('\n'));
  }
  return rows.every(({ met }) => met) ? 0 : 1;
}
