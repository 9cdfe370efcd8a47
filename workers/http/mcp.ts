import { createMcpHandler } from '@modelcontextprotocol/server';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { type Routes, USER, untilClosed, userParams } from '../../features/route.ts';
import { Problem } from '../../platform/problem.ts';
import { localCaller } from '../mcp/calls.ts';
import { createServer, MAX_MESSAGE_BYTES } from '../mcp/server.ts';
import { chooseTools } from '../mcp/tool-sets.ts';

/** GET and DELETE are for sessions, and the SDK answers that there are none. */
const options = { method: ['POST', 'GET', 'DELETE'], bodyLimit: MAX_MESSAGE_BYTES };

const querystring = z.object({ tools: z.string().optional() });

function webRequest({ method, url, headers }: FastifyRequest, signal: AbortSignal): Request {
  const { origin, host } = headers;
  if (origin !== undefined && URL.parse(origin)?.host !== host) {
    throw new Problem('forbidden', 'MCP is not served to a web page of another origin.');
  }
  const pairs = Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]);
  return new Request(new URL(url, 'http://localhost'), { method, headers: pairs, signal });
}

/** Streamable HTTP without sessions: a client outlives a restart, and its token is checked at every call. */
export const mcpRoutes: Routes = (app, services) => {
  function serve(
    user: string,
    request: FastifyRequest<{ Querystring: z.infer<typeof querystring> }>,
    reply: FastifyReply,
  ) {
    const tools = chooseTools(request.query.tools);
    const handler = createMcpHandler(() => createServer(localCaller(services, user), tools));
    return handler.fetch(webRequest(request, untilClosed(reply)), { parsedBody: request.body });
  }

  app.route({
    ...options,
    url: '/mcp',
    config: { access: 'token' },
    schema: { hide: true, querystring },
    handler(request, reply) {
      if (request.tokenOwner !== undefined) return serve(request.tokenOwner, request, reply);
      throw new Problem('forbidden', "This needs a user's token. With the operator's, use /v1/users/{user}/mcp.");
    },
  });

  app.route({
    ...options,
    url: `${USER}/mcp`,
    schema: { hide: true, params: userParams, querystring },
    handler: (request, reply) => serve(request.params.user, request, reply),
  });
};
