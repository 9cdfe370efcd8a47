import type { Services } from '../../activities/services.ts';
import { asDate, asUser, count, jsonOption, report } from '../../platform/system/terminal.ts';
import type { CliCommand } from '../feature.ts';
import { previewJob, requireWorker, runJob } from './jobs.ts';

interface Flags {
  user?: string;
  since?: string;
  dryRun?: boolean;
  json?: boolean;
}

async function preview(services: Services, job: string, flags: Flags): Promise<void> {
  const found = await previewJob(services, job, flags);
  report(flags, found, () =>
    found.steps.flatMap(({ step, due, changes }) => [
      `${job}, step ${step}: ${count(due, 'item')} due.`,
      ...changes.map(({ user, change }) => `  ${user === null ? '' : `${user}: `}${change}`),
    ]),
  );
}

async function run(services: Services, job: string, flags: Flags, signal: AbortSignal): Promise<void> {
  await requireWorker(services, job);
  const result = await runJob(services, job, { user: flags.user, since: flags.since, wait: true, signal });
  const { outcome, processed, failed, rescued, reason } = result;
  report(flags, result, () => [
    `${job}: ${outcome}. ${processed} processed, ${failed} failed, ${rescued} rescued.`,
    ...(reason ? [reason] : []),
  ]);
  if (outcome === 'failed') process.exitCode = 1;
}

export const runCommand: CliCommand = (program, withServices) => {
  program
    .command('run <job>')
    .description('run a job now and wait for it')
    .option('--user <id>', 'for this user only', asUser)
    .option('--since <date>', 'for a job that works by date: from this day on', asDate)
    .option('--dry-run', 'show what is due, and what would be removed or hidden')
    .addOption(jsonOption())
    .action((job: string, flags: Flags) =>
      withServices(
        (services, { lifetime }) =>
          flags.dryRun ? preview(services, job, flags) : run(services, job, flags, lifetime.signal),
        { needsService: !flags.dryRun, job },
      ),
    );
};
