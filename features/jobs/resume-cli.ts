import { jsonOption, report } from '../../platform/system/terminal.ts';
import type { CliCommand } from '../feature.ts';
import { resumeModel } from './pauses.ts';

export const resumeCommand: CliCommand = (program, withServices) => {
  program
    .command('resume')
    .description('let model work go on')
    .addOption(jsonOption())
    .action((flags) =>
      withServices(async (services) => report(flags, await resumeModel(services), () => 'Model work goes on.')),
    );
};
