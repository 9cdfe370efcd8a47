import type { CliCommand } from './command.ts';
import { billingCommand } from './commands/billing.ts';
import { draftsCommand, logCommand } from './commands/blog.ts';
import { conversationsCommand } from './commands/conversations.ts';
import { digestsCommand } from './commands/digests.ts';
import { doctorCommand } from './commands/doctor.ts';
import { downCommand } from './commands/down.ts';
import { duplicatesCommand } from './commands/duplicates.ts';
import { exportCommand } from './commands/export.ts';
import { feedsCommand } from './commands/feeds.ts';
import { graphCommand } from './commands/graph.ts';
import { importCommand } from './commands/import.ts';
import { lintCommand } from './commands/lint.ts';
import { mcpCommand } from './commands/mcp.ts';
import { messagesCommand } from './commands/messages.ts';
import { pageCommand } from './commands/page.ts';
import { pauseCommand } from './commands/pause.ts';
import { pluginsCommand } from './commands/plugins.ts';
import { reportCommand } from './commands/report.ts';
import { restoreCommand } from './commands/restore.ts';
import { resumeCommand } from './commands/resume.ts';
import { runCommand } from './commands/run.ts';
import { schedulesCommand } from './commands/schedules.ts';
import { searchCommand } from './commands/search.ts';
import { setAsideCommand } from './commands/set-aside.ts';
import { statusCommand } from './commands/status.ts';
import { todosCommand } from './commands/todos.ts';
import { upCommand } from './commands/up.ts';
import { vaultsCommand } from './commands/vaults.ts';
import { workerCommand } from './commands/worker.ts';

export const COMMANDS: CliCommand[] = [
  upCommand,
  downCommand,
  mcpCommand,
  workerCommand,
  importCommand,
  vaultsCommand,
  exportCommand,
  restoreCommand,
  feedsCommand,
  pageCommand,
  statusCommand,
  doctorCommand,
  runCommand,
  searchCommand,
  graphCommand,
  lintCommand,
  duplicatesCommand,
  digestsCommand,
  reportCommand,
  billingCommand,
  pluginsCommand,
  todosCommand,
  messagesCommand,
  conversationsCommand,
  logCommand,
  draftsCommand,
  schedulesCommand,
  pauseCommand,
  resumeCommand,
  setAsideCommand,
];
