import { expect, test } from 'vitest';
import { z } from 'zod';
import { TOOLS } from '../../workers/features.ts';
import { jsonSchemaOf } from '../../workers/mcp/schemas.ts';

const within = (schema) => [
  schema,
  ...[schema.items ?? [], Object.values(schema.properties ?? {})].flat().flatMap(within),
];

test.each(TOOLS)("$name's arguments have one type each, and only keywords that every provider takes", (tool) => {
  const taken = /^(type|description|enum|default|minimum|maximum|required|properties|additionalProperties|items)$/;
  for (const schema of within(jsonSchemaOf(tool.input, 'input'))) {
    expect(schema.type).toMatch(/^(object|array|string|integer|number|boolean)$/);
    expect(Object.keys(schema).filter((keyword) => !taken.test(keyword))).toEqual([]);
  }
  expect(JSON.stringify(jsonSchemaOf(tool.output, 'output'))).not.toMatch(/"(pattern|maxLength)":/);
});

test('what a keyword said is kept where another can say it', () => {
  const shape = z.strictObject({
    id: z.int().positive(),
    pattern: z.enum(['a', 'b']).nullish().describe('Which.'),
    at: z.union([z.iso.datetime(), z.iso.date()]).describe('When.'),
  });
  expect(jsonSchemaOf(shape, 'input')).toEqual({
    type: 'object',
    required: ['id', 'at'],
    additionalProperties: false,
    properties: {
      id: { type: 'integer', minimum: 1 },
      pattern: { type: 'string', enum: ['a', 'b'], description: 'Which.' },
      at: { type: 'string', description: 'When. In ISO 8601.' },
    },
  });
});

test.each([
  ['search_memories', { query: 'a'.repeat(2001) }],
  ['get_conversation', { conversation: 'a\u0007' }],
])('%s still enforces a limit that it does not publish', (name, input) => {
  expect(TOOLS.find((tool) => tool.name === name).input.safeParse(input).success).toBe(false);
});
