import { z } from 'zod';
import { checkReady } from '../../features/monitoring/index.ts';
import type { Routes } from '../../features/route.ts';

const config = { access: 'public' } as const;
const response = { 200: z.object({ status: z.literal('ok') }) };
const OK = { status: 'ok' } as const;

export function probeRoutes(isReady?: () => boolean | Promise<boolean>): Routes {
  return (app, services) => {
    app.get('/healthz', { config, schema: { summary: 'Whether the process is alive', response } }, () => OK);

    app.get(
      '/readyz',
      { config, schema: { summary: 'Whether Postgres and Temporal answer and the workers poll', response } },
      () => checkReady(services, isReady).then(() => OK),
    );
  };
}
