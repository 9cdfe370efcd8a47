import { expect, test } from 'vitest';
import { z } from 'zod';
import { TOOLS } from '../../workers/features.ts';
import { jsonSchemaOf } from '../../workers/mcp/schemas.ts';
import { listingOf } from '../../workers/mcp/server.ts';

const within = (schema) => [
  schema,
  ...[schema.items ?? [], Object.values(schema.properties ?? {})].flat().flatMap(within),
];

test.each(TOOLS)("$name's arguments have one type each, and only keywords that every provider takes", (tool) => {
  const taken = /^(type|description|enum|default|minimum|maximum|required|properties|items)$/;
  for (const schema of within(jsonSchemaOf(tool.input))) {
    expect(schema.type).toMatch(/^(object|array|string|integer|number|boolean)$/);
    expect(Object.keys(schema).filter((keyword) => !taken.test(keyword))).toEqual([]);
  }
});

test('the whole list of tools, which is in every prompt of a client, stays under 18 KB', () => {
  expect(Buffer.byteLength(JSON.stringify({ tools: TOOLS.map(listingOf) }))).toBeLessThan(18_000);
});

test('what a keyword said is kept where another can say it', () => {
  const shape = z.strictObject({
    id: z.int().positive(),
    pattern: z.enum(['a', 'b']).nullish().describe('Which.'),
    at: z.union([z.iso.datetime(), z.iso.date()]).describe('When.'),
  });
  expect(jsonSchemaOf(shape)).toEqual({
    type: 'object',
    required: ['id', 'at'],
    properties: {
      id: { type: 'integer', minimum: 1 },
      pattern: { type: 'string', enum: ['a', 'b'], description: 'Which.' },
      at: { type: 'string', description: 'When. ISO 8601.' },
    },
  });
});

test.each([
  ['search_memories', { query: 'a'.repeat(2001) }],
  ['get_conversation', { conversation: 'a\u0007' }],
])('%s still enforces a limit that it does not publish', (name, input) => {
  expect(TOOLS.find((tool) => tool.name === name).input.safeParse(input).success).toBe(false);
});
