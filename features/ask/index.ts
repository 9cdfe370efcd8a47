import type { Feature } from '../feature.ts';
import { askCommand } from './cli.ts';
import { askRoutes } from './routes.ts';
import { askTools } from './tools.ts';

export default {
  routes: [askRoutes],
  tools: { memory: askTools },
  commands: [askCommand],
} satisfies Feature;
