import { createWriteStream } from 'node:fs';
import { open, rename, rm, stat } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { Problem } from '../../platform/problem.ts';
import { asUser, count, jsonOption, report, say } from '../../platform/system/terminal.ts';
import { canonicalPath } from '../digests/index.ts';
import type { CliCommand } from '../feature.ts';
import { isMissing, reasonOf } from '../vaults/index.ts';
import { type Carried, exportUsers } from './operations.ts';

export const describeCarried = ({ users, notes, rows }: Carried) =>
  `${count(users, 'user')} with ${count(notes, 'note')} (${count(rows, 'row')} in all)`;

/** The file is private, and appears whole or not at all, so a failed export leaves the last good one in place. */
async function writeFile<T>(given: string, write: (output: Writable) => Promise<T>): Promise<T> {
  const found = await stat(given).catch(() => undefined);
  if (found?.isDirectory())
    throw new Problem('usage', `${given} is a folder. Name a file, such as nightloom.jsonl.gz.`);
  // A pipe or a device must not be replaced.
  if (found && !found.isFile()) return write(createWriteStream(given));
  const path = await canonicalPath(given);
  const draft = `${path}.${process.pid}.tmp`;
  const file = await open(draft, 'wx', 0o600).catch((cause) => {
    const reason = isMissing(cause) ? 'its folder does not exist' : reasonOf(cause);
    throw new Problem('usage', `${given} cannot be written (${reason}).`, { cause });
  });
  try {
    const result = await write(createWriteStream('', { fd: file.fd, autoClose: false }));
    await file.sync();
    await rename(draft, path);
    return result;
  } finally {
    await rm(draft, { force: true });
    await file.close().catch(() => {});
  }
}

export const exportCommand: CliCommand = (program, withServices) => {
  program
    .command('export [file]')
    .description("write all users' data, or one user's, to a file or to standard output")
    .option('--user <id>', 'only this user', asUser)
    .addOption(jsonOption())
    .action(async (file = '-', flags: { user?: string; json?: boolean }) => {
      if (file === '-' && (process.stdout.isTTY || flags.json)) {
        throw new Problem('usage', 'Name the file to write, as in `nightloom export nightloom.jsonl.gz`.');
      }
      await withServices(async (services, { lifetime: { signal } }) => {
        const write = (output: Writable) => exportUsers(services, output, { user: flags.user, signal });
        if (file === '-') return say(`Exported ${describeCarried(await write(process.stdout))}.`);
        const carried = await writeFile(file, write);
        report(flags, { file, ...carried }, () => `Exported ${describeCarried(carried)} to ${file}.`);
      });
    });
};
