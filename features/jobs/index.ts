import type { Feature } from '../feature.ts';
import { jobRoutes } from './jobs-routes.ts';
import { pauseCommand, resumeCommand } from './pauses-cli.ts';
import { pauseRoutes } from './pauses-routes.ts';
import { runCommand } from './run-cli.ts';
import { schedulesCommand } from './schedules-cli.ts';
import { setAsideCommand } from './set-aside-cli.ts';
import { setAsideRoutes } from './set-aside-routes.ts';

export { type RunReport, runJob } from './jobs.ts';

export default {
  routes: [jobRoutes, setAsideRoutes, pauseRoutes],
  commands: [runCommand, schedulesCommand, pauseCommand, resumeCommand, setAsideCommand],
} satisfies Feature;
