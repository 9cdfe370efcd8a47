import { readFile } from 'node:fs/promises';
import swagger from '@fastify/swagger';
import { jsonSchemaTransform, jsonSchemaTransformObject } from 'fastify-type-provider-zod';
import { z } from 'zod';
import type { App } from '../../features/route.ts';
import { packagePath } from '../../platform/package-root.ts';
import { PROBLEM_TYPE, problemDocument } from './problems.ts';

const FAILURE = { description: 'What went wrong.', content: { [PROBLEM_TYPE]: { schema: problemDocument } } };

/** A flag in a query is parsed from text, but OpenAPI and the typed client know it as a boolean. */
function withBooleans(query: z.ZodObject): z.ZodObject {
  const flags = Object.entries<z.ZodType>(query.shape)
    .filter(([, field]) => z.toJSONSchema(field, { unrepresentable: 'any' }).type === 'boolean')
    .map(([name, field]) => [name, field.meta({ ...field.meta(), type: 'boolean' })]);
  return z.object({ ...query.shape, ...Object.fromEntries(flags) });
}

/** Describes the routes that are added after it. */
export async function serveOpenApi(app: App): Promise<void> {
  const { version, description } = JSON.parse(await readFile(packagePath('package.json'), 'utf8'));
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Nightloom', version, description },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
    transform({ schema = {}, ...rest }) {
      const response = { ...(schema.response as object | undefined), default: FAILURE };
      const open = rest.route.config?.access === 'public' ? { security: [] } : {};
      const query = schema.querystring instanceof z.ZodObject ? { querystring: withBooleans(schema.querystring) } : {};
      return jsonSchemaTransform({ ...rest, schema: { ...schema, ...open, ...query, response } });
    },
    transformObject: jsonSchemaTransformObject,
  });
  app.get('/openapi.json', { config: { access: 'public' }, schema: { summary: 'This document' } }, () => app.swagger());
}
