import type { CliCommand } from '../../features/feature.ts';
import { endProcess } from '../../platform/system/processes.ts';
import { jsonOption, report, say } from '../../platform/system/terminal.ts';
import { MINUTE } from '../../workflows/rules/duration.ts';
import { homeHolder } from '../home.ts';
import { clearLeftover } from '../servers/supervisor.ts';
import { readSettings } from '../settings.ts';

/** Longer than all of a service's own limits for stopping, together. */
const GRACE_MS = MINUTE;

export const downCommand: CliCommand = (program) => {
  program
    .command('down')
    .description('stop the service that runs in this home, such as one that `mcp` started')
    .addOption(jsonOption())
    .action(async (flags) => {
      const { home } = readSettings(process.env);
      const holder = await homeHolder(home);
      if (holder) await endProcess(holder, 'SIGTERM', GRACE_MS);
      // An MCP client may have started the next one already, which clears up for itself.
      if (!(await homeHolder(home))) {
        for (const name of ['Ollama', 'Temporal', 'Postgres'] as const) await clearLeftover({ home, name, say });
      }
      report(flags, { home, stopped: holder?.pid ?? null }, () =>
        holder ? `Stopped Nightloom in ${home} (pid ${holder.pid}).` : `Nightloom is not running in ${home}.`,
      );
    });
};
