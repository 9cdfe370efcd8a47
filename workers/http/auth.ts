import type { FastifyRequest } from 'fastify';
import type { Credentials } from '../../features/accounts/index.ts';
import { operatorRequests } from '../../features/route.ts';
import { Problem } from '../../platform/problem.ts';
import { readCookie } from './cookie.ts';

async function holderOf(request: FastifyRequest, credentials: Credentials) {
  const { authorization } = request.headers;
  const cookie = authorization?.match(/^Bearer/i) ? undefined : readCookie(request);
  if (cookie) return (await credentials.ofSession('cookie', cookie)) ?? refuse('The session has ended. Sign in again.');
  const [, token] = /^Bearer +(.+)$/i.exec(authorization ?? '') ?? [];
  if (!token) refuse('Send a token in the header `Authorization: Bearer TOKEN`.');
  return (await credentials.ofToken(token)) ?? refuse('The token is unknown or has been revoked.');
}

function refuse(reason: string): never {
  throw new Problem('unauthorized', reason);
}

/** A hook that runs before the body is read. What it answers never depends on whether another user exists. */
export function authorize(credentials: Credentials) {
  return async (request: FastifyRequest): Promise<void> => {
    const { access } = request.routeOptions.config;
    if (access === 'public' || request.is404) return;

    const { user: owner } = await holderOf(request, credentials);
    if (owner === null) return void operatorRequests.add(request);
    request.tokenOwner = owner;
    if (access === 'token') return;
    const { user } = request.params as { user?: string };
    if (access === 'operator' || user === undefined) throw new Problem('forbidden', "This needs the operator's token.");
    if (user !== owner) throw new Problem('forbidden', `This token reaches only the user ${JSON.stringify(owner)}.`);
  };
}
