import type { Feature } from '../feature.ts';
import { actionRoutes } from './actions-routes.ts';
import { statusCommand } from './health/cli.ts';
import { healthRoutes } from './health/routes.ts';
import { statusTools } from './health/tools.ts';
import { watchdog } from './health/watchdog-job.ts';
import { metricsRoutes } from './metrics-routes.ts';
import { reportCommand } from './reports/cli.ts';
import { dailyReport } from './reports/job.ts';
import { reportRoutes } from './reports/routes.ts';
import { oplogGc } from './upkeep/job.ts';

export { describePostgres } from './health/health-store.ts';
export { outageCause } from './health/outage.ts';
export { diskFull, type ProblemKind } from './health/problems.ts';
export { checkReady } from './health/readiness.ts';
export { type Health, readHealth } from './health/report.ts';
export { overviewRoutes } from './overview-routes.ts';
export { forgetDeparture } from './upkeep/deleted-users-store.ts';
export { oplogGc } from './upkeep/job.ts';

export default {
  jobs: [dailyReport, oplogGc, watchdog],
  routes: [actionRoutes, reportRoutes, healthRoutes, metricsRoutes],
  tools: { status: statusTools },
  commands: [statusCommand, reportCommand],
} satisfies Feature;
