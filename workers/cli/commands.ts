import type { Command } from 'commander';
import { COMMANDS } from '../features.ts';
import { withServices } from './connection.ts';
import { doctorCommand } from './doctor.ts';
import { downCommand } from './down.ts';
import { fetchModelCommand } from './downloads.ts';
import { mcpCommand } from './mcp.ts';
import { pageCommand } from './page.ts';
import { upCommand } from './up.ts';
import { workerCommand } from './worker.ts';

export function addCommands(program: Command): void {
  const own = [upCommand, downCommand, mcpCommand, workerCommand, pageCommand, doctorCommand, fetchModelCommand];
  for (const add of [...own, ...COMMANDS]) add(program, withServices);
}
