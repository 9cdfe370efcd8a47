import { z } from 'zod';
import type { Routes } from '../route.ts';
import { METRICS_TYPE, renderMetrics } from './metrics.ts';

const response = { 200: { description: 'Prometheus text.', content: { 'text/plain': { schema: z.string() } } } };

export const metricsRoutes: Routes = (app, services) => {
  app.get('/metrics', { schema: { tags: ['probes'], summary: 'Figures for Prometheus', response } }, async (_, reply) =>
    reply.type(METRICS_TYPE).send(await renderMetrics(services)),
  );
};
