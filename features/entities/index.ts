import type { Feature } from '../feature.ts';
import { entitiesCommand } from './cli.ts';
import { entitySummaries } from './job.ts';
import { entityRoutes } from './routes.ts';
import { entityTools } from './tools.ts';

export default {
  jobs: [entitySummaries],
  routes: [entityRoutes],
  tools: { graph: entityTools },
  commands: [entitiesCommand],
} satisfies Feature;
