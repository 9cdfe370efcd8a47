import { jsonOption, report } from '../../../platform/system/terminal.ts';
import type { CliCommand } from '../../feature.ts';
import { readStatus } from './status.ts';
import { statusText } from './status-text.ts';

export const statusCommand: CliCommand = (program, withServices) => {
  program
    .command('status')
    .description('show what ran, what is due, what is wrong and how to mend it')
    .addOption(jsonOption())
    .action((flags) =>
      withServices(async (services) => {
        const status = await readStatus(services);
        report(flags, status, () => statusText(status));
      }),
    );
};
