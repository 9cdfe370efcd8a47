import type { Feature } from '../feature.ts';
import { pluginsCommand } from './cli.ts';
import { pluginSync } from './job.ts';
import { pluginRoutes } from './routes.ts';

export { pluginFolder } from './installed.ts';

export default {
  jobs: [pluginSync],
  routes: [pluginRoutes],
  commands: [pluginsCommand],
} satisfies Feature;
