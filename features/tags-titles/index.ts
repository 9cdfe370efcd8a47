import type { Feature } from '../feature.ts';
import { autotag } from './autotag-job.ts';
import { tagRoutes } from './routes.ts';
import { tagSweep } from './tag-sweep-job.ts';
import { titleBackfill } from './title-backfill-job.ts';

export { allowTitle, removeTitle } from './titles-store.ts';

export default {
  jobs: [autotag, titleBackfill, tagSweep],
  routes: [tagRoutes],
} satisfies Feature;
