import { z } from 'zod';
import {
  flag,
  listOf,
  listQuery,
  noContent,
  noteKey,
  type Routes,
  rowId,
  storableText,
  USER,
  userParams,
} from '../route.ts';
import * as entities from './operations.ts';
import { corrected, correction, entity, entityKind, entityName, page, proposal } from './shapes.ts';

const tags = ['entities'];
const params = userParams.extend({ id: rowId });
const proposalParams = userParams.extend({ id: z.string().max(100) });
const listing = { tags, params: userParams, querystring: listQuery };

export const entityRoutes: Routes = (app, services) => {
  const querystring = listQuery.extend({
    q: storableText.max(1024).optional().describe('Part of a name or an alias.'),
    hidden: flag.describe('List the hidden entities in place of the others.'),
  });
  app.get(
    `${USER}/entities`,
    {
      schema: {
        ...listing,
        querystring,
        summary: 'List entities, best match or most mentioned first',
        response: { 200: listOf(entity) },
      },
    },
    ({ params, query }) => entities.listEntities(services, params.user, query),
  );

  app.get(
    `${USER}/entities/:id`,
    {
      schema: {
        tags,
        summary: "Read an entity's page: what holds, what held, and its neighbours",
        params,
        response: { 200: page },
      },
    },
    ({ params }) => entities.getEntity(services, params.user, params.id),
  );

  const correcting = { tags, params, response: { 200: corrected } };
  const change = z.strictObject({
    name: entityName.optional(),
    kind: entityKind.optional(),
    hidden: z.boolean().optional(),
  });
  app.patch(
    `${USER}/entities/:id`,
    { schema: { ...correcting, summary: 'Rename an entity, change its kind or hide it', body: change } },
    ({ params, body }) => entities.changeEntity(services, params.user, params.id, body),
  );

  app.post(
    `${USER}/entities/:id/merge`,
    { schema: { ...correcting, summary: 'Merge an entity into another', body: z.strictObject({ into: rowId }) } },
    ({ params, body }) => entities.mergeEntity(services, params.user, params.id, body.into),
  );

  const split = z.strictObject({ notes: z.array(noteKey).min(1).max(10_000) });
  app.post(
    `${USER}/entities/:id/split`,
    { schema: { ...correcting, summary: "Make some notes' mentions a new entity", body: split } },
    ({ params, body }) => entities.splitEntity(services, params.user, params.id, body.notes),
  );

  app.get(
    `${USER}/entity-corrections`,
    {
      schema: {
        ...listing,
        summary: 'List corrections of entities, newest first',
        response: { 200: listOf(correction) },
      },
    },
    ({ params, query }) => entities.listCorrections(services, params.user, query),
  );

  app.post(
    `${USER}/entity-corrections/:id/undo`,
    { schema: { tags, summary: 'Undo a correction', params, response: { 204: noContent } } },
    async ({ params }, reply) => {
      await entities.undoCorrection(services, params.user, params.id);
      return reply.code(204).send();
    },
  );

  app.get(
    `${USER}/entity-proposals`,
    {
      schema: {
        ...listing,
        summary: 'List entities that may be one, and names that may be two',
        response: { 200: listOf(proposal) },
      },
    },
    ({ params, query }) => entities.listProposals(services, params.user, query),
  );

  app.post(
    `${USER}/entity-proposals/:id/accept`,
    { schema: { ...correcting, summary: 'Merge or split as proposed', params: proposalParams } },
    ({ params }) => entities.acceptProposal(services, params.user, params.id),
  );

  app.post(
    `${USER}/entity-proposals/:id/dismiss`,
    { schema: { ...correcting, summary: 'Dismiss a proposal', params: proposalParams } },
    ({ params }) => entities.dismissProposal(services, params.user, params.id),
  );
};
