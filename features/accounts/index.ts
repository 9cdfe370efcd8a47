import type { Feature } from '../feature.ts';
import { tokenRoutes } from './tokens-routes.ts';
import { userRoutes } from './users-routes.ts';

export { type Credentials, credentials, LASTS_MS } from './sessions.ts';

export default {
  routes: [userRoutes, tokenRoutes],
} satisfies Feature;
