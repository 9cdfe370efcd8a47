import { credentials } from '../../features/accounts/index.ts';
import type { CliCommand } from '../../features/feature.ts';
import { asUser, jsonOption, report } from '../../platform/system/terminal.ts';
import { operatorToken } from '../home.ts';
import { notRunning, withServices } from './connection.ts';

export const pageCommand: CliCommand = (program) => {
  program
    .command('page')
    .description('print a link that signs in to the page')
    .option('--user <id>', 'sign in as this user alone (default: as the operator, who sees every user)', asUser)
    .addOption(jsonOption())
    .action((flags: { user?: string; json?: boolean }) =>
      withServices(
        async ({ db, settings }, { service }) => {
          if (!service?.apiUrl) throw notRunning(settings);
          const token = settings.token ?? (await operatorToken(settings.home));
          const { link, userLink } = credentials(db, token);
          const page = await (flags.user === undefined ? link(service.apiUrl) : userLink(service.apiUrl, flags.user));
          report(flags, { page }, () => page);
        },
        { needsService: true },
      ),
    );
};
