import { z } from 'zod';
import { noteKey, type Routes, USER, userParams } from '../route.ts';
import { FOUND_BY } from './extraction/extraction.ts';
import { toGraphml } from './graphml.ts';
import { readGraph, readNeighbourhood } from './operations.ts';

const GRAPHML_TYPE = 'application/graphml+xml';

const node = z.object({
  id: z.string(),
  label: z.string(),
  kind: z.string(),
  community: z.int().nullable(),
  key: z.string().optional(),
  entity: z.int().optional(),
  aliases: z.array(z.string()).optional(),
  found_by: z.array(z.enum(FOUND_BY)).optional(),
});
const edge = z.object({
  source: z.string(),
  target: z.string(),
  relation: z.string(),
  origin: z.enum(['link', 'tag', 'text', 'model']),
  evidence: z.array(z.object({ note: z.string(), quote: z.string() })),
});
const community = z.object({ id: z.int(), name: z.string(), size: z.int() });
const graph = z.object({ nodes: z.array(node), edges: z.array(edge), communities: z.array(community) });

export const graphRoutes: Routes = (app, services) => {
  app.get(
    `${USER}/graph`,
    {
      schema: {
        tags: ['graph'],
        summary: "Read a user's graph",
        params: userParams,
        querystring: z.object({
          format: z.enum(['json', 'graphml']).default('json'),
          around: noteKey.optional().describe("Only the edges of this node: a name, a note's key or a node's id."),
        }),
        response: {
          200: { content: { 'application/json': { schema: graph }, [GRAPHML_TYPE]: { schema: z.string() } } },
        },
      },
    },
    async ({ params, query }, reply) => {
      const found =
        query.around === undefined
          ? await readGraph(services, params.user)
          : await readNeighbourhood(services, params.user, query.around);
      if (query.format === 'json') return found;
      reply.type(`${GRAPHML_TYPE}; charset=utf-8`);
      return toGraphml(found);
    },
  );
};
