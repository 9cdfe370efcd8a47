import type { Feature } from '../feature.ts';
import { messagesCommand } from './messages/cli.ts';
import { scheduledMessage } from './messages/job.ts';
import { scheduledMessageRoutes } from './messages/routes.ts';
import { scheduledTask } from './messages/task-job.ts';
import { scheduledMessageTools } from './messages/tools.ts';
import { todosCommand } from './todos/cli.ts';
import { todoReminder } from './todos/job.ts';
import { todoRoutes } from './todos/routes.ts';
import { todoTools } from './todos/tools.ts';
import { vaultTasks } from './vault-tasks/job.ts';

export { addTodo } from './todos/operations.ts';

export default {
  jobs: [vaultTasks, todoReminder, scheduledMessage, scheduledTask],
  routes: [todoRoutes, scheduledMessageRoutes],
  tools: { reminders: [...todoTools, ...scheduledMessageTools] },
  commands: [todosCommand, messagesCommand],
} satisfies Feature;
