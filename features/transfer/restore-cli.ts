import { open } from 'node:fs/promises';
import { addAbortSignal, type Readable } from 'node:stream';
import { Problem } from '../../platform/problem.ts';
import { asUser, jsonOption, report, say } from '../../platform/system/terminal.ts';
import type { CliCommand } from '../feature.ts';
import { isMissing, reasonOf } from '../vaults/index.ts';
import { describeCarried } from './export-cli.ts';
import { restoreUsers } from './operations.ts';

async function openInput(path: string): Promise<Readable> {
  if (path === '-' && process.stdin.isTTY) throw new Problem('usage', 'Name the file to restore.');
  if (path === '-') return process.stdin;
  const refuse = (reason: string) => new Problem('usage', `${path} cannot be read (${reason}).`);
  const file = await open(path).catch((error) => {
    throw refuse(isMissing(error) ? 'there is no such file' : reasonOf(error));
  });
  if ((await file.stat()).isDirectory()) throw refuse('it is a folder');
  return file.createReadStream();
}

export const restoreCommand: CliCommand = (program, withServices) => {
  program
    .command('restore [file]')
    .description('bring in an export, from a file or from standard input: all of it or nothing')
    .option('--user <id>', 'only this user of those in the file', asUser)
    .option('--replace', 'first delete those of its users who are here already')
    .addOption(jsonOption())
    .action(async (file = '-', flags: { user?: string; replace?: boolean; json?: boolean }) => {
      const input = (await openInput(file)).on('error', () => {});
      await withServices(
        async (services, { lifetime: { signal } }) => {
          const restored = await restoreUsers(services, addAbortSignal(signal, input), { ...flags, signal });
          restored.warnings.forEach(say);
          report(flags, restored, () => `Restored ${describeCarried(restored)}.`);
        },
        { makesDatabase: true },
      );
    });
};
