import { z } from 'zod';
import { citation } from '../facts/index.ts';
import { defineTool } from '../tool.ts';
import { findPath, readNeighbours } from './connections.ts';

const name = z.string().trim().min(1).max(1024);
const end = z.object({ name: z.string(), kind: z.string(), key: z.string().optional() });
const connection = z.object({
  source: end,
  relation: z.string(),
  target: end,
  evidence: z.array(
    z.object({
      key: z.string(),
      quote: z.string(),
      updated_at: z.date(),
      valid_to: z.date().optional(),
      replaced_by: citation.optional(),
    }),
  ),
});

const getNeighbours = defineTool({
  name: 'get_neighbours',
  description:
    'Show what a person, thing, tag or note is directly connected with in the knowledge graph, strongest first, ' +
    'with the dated quotes behind each connection. The graph follows new memories by some minutes.',
  effect: 'reads',
  input: z.strictObject({
    entity: name.describe("Its name, in any letter case, or a memory's key."),
    limit: z.int().min(1).max(100).default(20).describe('The most connections to give.'),
  }),
  output: z.object({ connections: z.array(connection), total: z.int() }),
  run: ({ entity, limit }, { services, user }) => readNeighbours(services, user, entity, limit),
});

const getPath = defineTool({
  name: 'find_path',
  description:
    'Show how two people, things, tags or notes are related: the shortest chain of connections between them in the ' +
    'knowledge graph, with the dated quotes behind each step. A step may be walked against its direction.',
  effect: 'reads',
  input: z.strictObject({
    from: name.describe("A name, in any letter case, or a memory's key."),
    to: name.describe('Another.'),
  }),
  output: z.object({ connected: z.boolean(), path: z.array(connection), notice: z.string().optional() }),
  run: ({ from, to }, { services, user }) => findPath(services, user, from, to),
});

export const graphTools = [getNeighbours, getPath];
