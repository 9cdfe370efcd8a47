import type { Feature } from '../feature.ts';
import { conversationsCommand } from './conversations/cli.ts';
import { memoryConsolidation } from './conversations/job.ts';
import { conversationRoutes } from './conversations/routes.ts';
import { conversationTools } from './conversations/tools.ts';
import { recallTools } from './recall-tools.ts';
import { summaryTools } from './summaries-tools.ts';
import { memoryTools } from './tools.ts';

export { asName } from './conversations/cli.ts';
export { APPEND_BODY_LIMIT, shortName } from './conversations/routes.ts';

export default {
  jobs: [memoryConsolidation],
  routes: [conversationRoutes],
  tools: { memory: [...memoryTools, ...recallTools, ...summaryTools], conversations: conversationTools },
  commands: [conversationsCommand],
} satisfies Feature;
