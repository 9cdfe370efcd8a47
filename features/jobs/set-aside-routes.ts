import { z } from 'zod';
import { userId } from '../../platform/user-settings.ts';
import { listOf, listQuery, noBody, type Routes, rowId, USER, userParams } from '../route.ts';
import { listSetAsideItems, retrySetAsideItems } from './set-aside.ts';

const tags = ['jobs'];
const [job, user, id] = [z.string().optional(), userId.optional(), rowId.optional()];

const item = z.object({
  id: z.int(),
  job: z.string(),
  step: z.string(),
  user: z.string().nullable(),
  item: z.string(),
  note: z.string().nullable(),
  attempts: z.int(),
  code: z.string(),
  error: z.string(),
  failed_at: z.date(),
  retry_at: z.date().nullable().describe('Null for an item that is tried again only on request.'),
});

const list = { tags, summary: 'List the items that are set aside', response: { 200: listOf(item) } };
const retry = {
  tags,
  summary: 'Try items that are set aside again',
  body: noBody,
  response: { 200: z.object({ retried: z.int() }) },
};

export const setAsideRoutes: Routes = (app, services) => {
  app.get('/v1/set-aside', { schema: { ...list, querystring: listQuery.extend({ job, user }) } }, ({ query }) =>
    listSetAsideItems(services, { job: query.job, user: query.user }, query),
  );

  app.post(
    '/v1/set-aside/retry',
    { schema: { ...retry, querystring: z.strictObject({ job, user, id }) } },
    ({ query }) => retrySetAsideItems(services, query),
  );

  app.get(
    `${USER}/set-aside`,
    { schema: { ...list, params: userParams, querystring: listQuery.extend({ job }) } },
    ({ params, query }) => listSetAsideItems(services, { job: query.job, user: params.user }, query),
  );

  app.post(
    `${USER}/set-aside/retry`,
    { schema: { ...retry, params: userParams, querystring: z.strictObject({ job, id }) } },
    ({ params, query }) => retrySetAsideItems(services, { ...query, user: params.user }),
  );
};
