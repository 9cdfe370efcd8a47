import type { Feature } from '../feature.ts';
import { lintCommand } from './cli.ts';
import { wikiLint } from './job.ts';
import { lintRoutes } from './routes.ts';

export { asLimit } from './cli.ts';
export { clearStaleFindings, lintAgain } from './findings-store.ts';
export { LATE_NOTES } from './store.ts';

export default {
  jobs: [wikiLint],
  routes: [lintRoutes],
  commands: [lintCommand],
} satisfies Feature;
