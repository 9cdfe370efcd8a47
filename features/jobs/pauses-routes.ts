import { z } from 'zod';
import { parseDuration } from '../../workflows/rules/duration.ts';
import { JOB, jobParams, noBody, type Routes } from '../route.ts';
import { pauseJob, pauseModel, readModelPause, resumeJob, resumeModel } from './pauses.ts';

const ofJob = {
  tags: ['jobs'],
  params: jobParams,
  response: { 200: z.object({ job: z.string(), paused: z.boolean() }) },
};
const ofModel = { tags: ['model'], response: { 200: z.object({ paused: z.boolean(), until: z.date().nullable() }) } };

const duration = z
  .string()
  .transform((text) => parseDuration(text) ?? 0)
  .refine((ms) => ms > 0, 'Expected a duration such as 30m or 2h');
const pauseQuery = z.strictObject({ for: duration.optional() });

export const pauseRoutes: Routes = (app, services) => {
  app.post(`${JOB}/pause`, { schema: { ...ofJob, summary: 'Pause a job' } }, ({ params }) =>
    pauseJob(services, params.job),
  );

  app.post(`${JOB}/resume`, { schema: { ...ofJob, summary: 'Resume a job' } }, ({ params }) =>
    resumeJob(services, params.job),
  );

  app.get('/v1/model/pause', { schema: { ...ofModel, summary: 'Whether model work is held' } }, () =>
    readModelPause(services),
  );

  app.post(
    '/v1/model/pause',
    { schema: { ...ofModel, summary: 'Hold all model work', querystring: pauseQuery, body: noBody } },
    ({ query }) => pauseModel(services, query.for),
  );

  app.post('/v1/model/resume', { schema: { ...ofModel, summary: 'Let model work go on' } }, () =>
    resumeModel(services),
  );
};
