import type { CliCommand } from '../../features/feature.ts';
import { jsonOption, report, say } from '../../platform/system/terminal.ts';
import { STOP_WITHIN_MS, withServices } from './connection.ts';
import { followDownloads } from './downloads.ts';

export const workerCommand: CliCommand = (program) => {
  program
    .command('worker')
    .description('run workers only, for more machines')
    .option('--queue <name...>', 'poll only these task queues')
    .addOption(jsonOption())
    .action((flags: { queue?: string[]; json?: boolean }) =>
      withServices(
        async (_, connection) => {
          const { startService } = await import('../service.ts');
          const { lifetime } = connection;
          const { queues, ended, stop } = await startService(connection, {
            role: 'workers',
            scheduler: connection.service?.scheduler ?? true,
            queues: flags.queue,
            say,
          });
          lifetime.defer(stop, STOP_WITHIN_MS);
          lifetime.defer(followDownloads(connection.services).stop);
          report(flags, { queues }, () => `Polling ${queues.join(', ')}. Ctrl-C stops it.`);
          await Promise.race([lifetime.interrupted, ended]);
        },
        { needsService: true, ownSettingsWin: true },
      ),
    );
};
