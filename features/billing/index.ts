import type { Feature } from '../feature.ts';
import { billingCommand } from './cli.ts';
import { billing } from './job.ts';
import { billingRoutes } from './routes.ts';

export { endRenewal, reportAbandonedCharge } from './deleted-users.ts';
export { renewalKey } from './subscription.ts';
export { lockAccount } from './subscriptions-store.ts';

export default {
  jobs: [billing],
  routes: [billingRoutes],
  commands: [billingCommand],
} satisfies Feature;
