import type { Feature } from '../feature.ts';
import { duplicatesCommand } from './cli.ts';
import { dedupe } from './job.ts';
import { duplicateRoutes } from './routes.ts';

export default {
  jobs: [dedupe],
  routes: [duplicateRoutes],
  commands: [duplicatesCommand],
} satisfies Feature;
