import type { Feature } from '../feature.ts';
import { draftsCommand, logCommand } from './cli.ts';
import { blog } from './job.ts';
import { blogRoutes } from './routes.ts';
import { blogTools } from './tools.ts';

export { BLOG_JOB } from './result-log.ts';
export { appendEntry } from './store.ts';

export default {
  jobs: [blog],
  routes: [blogRoutes],
  tools: { blog: blogTools },
  commands: [logCommand, draftsCommand],
} satisfies Feature;
