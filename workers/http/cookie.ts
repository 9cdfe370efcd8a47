import { parseCookie, stringifySetCookie } from 'cookie';
import type { FastifyRequest } from 'fastify';
import { SECOND } from '../../workflows/rules/duration.ts';

/** Cookies do not tell ports apart, so the name does: two services on one machine keep their own. */
const nameFor = ({ headers }: FastifyRequest) => `nightloom_${/:(\d+)$/.exec(headers.host ?? '')?.[1] ?? 'session'}`;

/** SameSite lets a page on another port send the cookie too. Such a request counts as having none. */
export function readCookie(request: FastifyRequest): string | undefined {
  const { cookie = '', 'sec-fetch-site': site = 'none' } = request.headers;
  if (site !== 'same-origin' && site !== 'none') return undefined;
  return parseCookie(cookie)[nameFor(request)];
}

export function cookieHeader(request: FastifyRequest, secret: string, forMs: number): string {
  const secure = request.headers.origin?.startsWith('https:');
  const limits = { path: '/v1', maxAge: forMs / SECOND, httpOnly: true, sameSite: 'strict', secure } as const;
  return stringifySetCookie(nameFor(request), secret, limits);
}
