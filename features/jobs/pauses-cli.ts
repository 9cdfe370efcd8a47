import { asDuration, jsonOption, report } from '../../platform/system/terminal.ts';
import type { CliCommand } from '../feature.ts';
import { pauseModel, resumeModel } from './pauses.ts';

export const pauseCommand: CliCommand = (program, withServices) => {
  program
    .command('pause')
    .description('hold all model work')
    .option('--for <duration>', 'for this long, such as 2h', asDuration)
    .addOption(jsonOption())
    .action((flags: { for?: number; json?: boolean }) =>
      withServices(async (services) => {
        const pause = await pauseModel(services, flags.for);
        report(flags, pause, () => `Model work is paused until ${pause.until?.toISOString() ?? '`nightloom resume`'}.`);
      }),
    );
};

export const resumeCommand: CliCommand = (program, withServices) => {
  program
    .command('resume')
    .description('let model work go on')
    .addOption(jsonOption())
    .action((flags) =>
      withServices(async (services) => report(flags, await resumeModel(services), () => 'Model work goes on.')),
    );
};
