import { asDate, jsonOption, report } from '../../../platform/system/terminal.ts';
import type { CliCommand } from '../../feature.ts';
import { readReport } from './operations.ts';

export const reportCommand: CliCommand = (program, withServices) => {
  program
    .command('report')
    .description("print the operator's daily report")
    .argument('[date]', 'which day (default: the newest)', asDate)
    .addOption(jsonOption())
    .action((date: string | undefined, flags: { json?: boolean }) =>
      withServices(async (services) => {
        const found = await readReport(services, date);
        report(flags, found, () => found.body.trimEnd());
      }),
    );
};
