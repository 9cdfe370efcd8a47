import { jsonOption, report, say } from '../../platform/system/terminal.ts';
import type { CliCommand } from '../feature.ts';
import { bringVault, describeImport, type VaultFlags, withVaultFlags } from './operations.ts';

export const importCommand: CliCommand = (program, withServices) => {
  withVaultFlags(program.command('import <dir>').description('bring a folder of notes into a running service'))
    .option('--watch', 'go on following the folder')
    .addOption(jsonOption())
    .action((folder: string, flags: VaultFlags & { watch?: boolean; json?: boolean }) =>
      withServices(
        async (services, { lifetime }) => {
          const imported = await Promise.race([lifetime.interrupted, bringVault(services, lifetime, folder, flags)]);
          if (!imported) throw lifetime.signal.reason;
          report(flags, imported, () => describeImport(imported));
          if (flags.watch) {
            say('Watching the folder. Ctrl-C stops it.');
            await lifetime.interrupted;
          } else if (imported.held) process.exitCode = 1;
        },
        { needsService: true },
      ),
    );
};
