import type { Feature } from '../feature.ts';
import { feedsCommand } from './cli.ts';
import { rss } from './job.ts';
import { feedRoutes } from './routes.ts';

export default {
  jobs: [rss],
  routes: [feedRoutes],
  commands: [feedsCommand],
} satisfies Feature;
