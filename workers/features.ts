import type { Feature } from '../features/feature.ts';

/** Jobs that share a lane run in this order. */
const FEATURES: { default: Feature }[] = await Promise.all([
  import('../features/graph/index.ts'),
  import('../features/search/index.ts'),
  import('../features/tags-titles/index.ts'),
  import('../features/lint/index.ts'),
  import('../features/suggestions/index.ts'),
  import('../features/documents/index.ts'),
  import('../features/dedupe/index.ts'),
  import('../features/facts/index.ts'),
  import('../features/digests/index.ts'),
  import('../features/entities/index.ts'),
  import('../features/memory/index.ts'),
  import('../features/ask/index.ts'),
  import('../features/reminders/index.ts'),
  import('../features/feeds/index.ts'),
  import('../features/plugins/index.ts'),
  import('../features/tables/index.ts'),
  import('../features/blog/index.ts'),
  import('../features/billing/index.ts'),
  import('../features/notes/index.ts'),
  import('../features/vaults/index.ts'),
  import('../features/accounts/index.ts'),
  import('../features/transfer/index.ts'),
  import('../features/jobs/index.ts'),
  import('../features/monitoring/index.ts'),
  import('../features/notifications/index.ts'),
]);

export const CATALOGUE = FEATURES.flatMap((feature) => feature.default.jobs ?? []);
export const ROUTES = FEATURES.flatMap((feature) => feature.default.routes ?? []);
export const TOOLS = FEATURES.flatMap((feature) =>
  Object.entries(feature.default.tools ?? {}).flatMap(([set, tools]) => tools.map((tool) => ({ ...tool, set }))),
);
export const COMMANDS = FEATURES.flatMap((feature) => feature.default.commands ?? []);
