import type { FastifyReply, FastifyRequest } from 'fastify';
import { isExpectedHost, isOwnOrigin } from '../../platform/origins.ts';
import { Problem } from '../../platform/problem.ts';
import type { Settings } from '../../platform/settings.ts';

/** On every answer, since a signed-in browser can be led to any of them. The graph's layout runs in a blob's worker. */
const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'font', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
    'worker-src blob:',
    ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
  ].join('; '),
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** A load balancer asks these under whatever name it likes. */
const PROBES = ['/healthz', '/readyz'];

/** A hook that keeps other web sites out. */
export function guard({ host: own, allowedHosts }: Settings) {
  const hosts = [own, ...allowedHosts];
  return async ({ headers: { host, origin }, routeOptions }: FastifyRequest, reply: FastifyReply): Promise<void> => {
    reply.headers(HEADERS);
    if (host !== undefined && !isExpectedHost(host, hosts) && !PROBES.includes(routeOptions.url ?? '')) {
      const name = JSON.stringify(host.slice(0, 100));
      throw new Problem(
        'forbidden',
        `The host ${name} is not expected. If it is yours, add it to NIGHTLOOM_ALLOWED_HOSTS.`,
      );
    }
    if (origin !== undefined && !isOwnOrigin(origin, host ?? '', allowedHosts)) {
      const advice = 'Behind a proxy, add the public name to NIGHTLOOM_ALLOWED_HOSTS.';
      throw new Problem('forbidden', `Nothing is served to a web page of another origin. ${advice}`);
    }
  };
}
