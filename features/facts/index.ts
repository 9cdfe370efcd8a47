import type { Feature } from '../feature.ts';
import { replacementsCommand } from './cli.ts';
import { reconcile } from './job.ts';
import { factRoutes } from './routes.ts';
import { factTools } from './tools.ts';

export { citationLine } from './cli.ts';
export { recentHistory, versionLine, versionsThen } from './history.ts';
export { keepVersion } from './history-store.ts';
export { asksBefore, currentFirst, findSuccessions, type Question } from './order.ts';
export { findReplacements, type Replacement } from './pairs-store.ts';
export { citation, supersession, version } from './routes.ts';

export default {
  jobs: [reconcile],
  routes: [factRoutes],
  tools: { memory: factTools },
  commands: [replacementsCommand],
} satisfies Feature;
