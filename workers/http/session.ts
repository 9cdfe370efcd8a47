import { z } from 'zod';
import { type Credentials, LASTS_MS } from '../../features/accounts/index.ts';
import { noContent, type Routes } from '../../features/route.ts';
import { Problem } from '../../platform/problem.ts';
import { cookieHeader, readCookie } from './cookie.ts';

const tags = ['page'];
const config = { access: 'public' } as const;
const SESSION = '/v1/session';

const session = z.object({
  role: z.enum(['operator', 'user']).nullable().describe('Null when nobody is signed in.'),
  user: z.string().nullable(),
});
const body = z.strictObject({ token: z.string().trim().max(4096).describe("A token, or a sign-in link's secret.") });
const response = { 200: session };

function shown(holder: { user: string | null } | undefined): z.infer<typeof session> {
  if (!holder) return { role: null, user: null };
  return { role: holder.user === null ? 'operator' : 'user', user: holder.user };
}

export function sessionRoutes(credentials: Credentials): Routes {
  return (app) => {
    app.get(SESSION, { config, schema: { tags, summary: 'Whose cookie this is', response } }, async (request) => {
      const secret = readCookie(request);
      return shown(secret === undefined ? undefined : await credentials.ofSession('cookie', secret));
    });

    app.post(
      SESSION,
      { config, schema: { tags, summary: 'Sign a browser in, with a cookie', body, response } },
      async (request, reply) => {
        const { token } = request.body;
        const holder = (await credentials.ofToken(token)) ?? (await credentials.ofSession('link', token));
        if (!holder) throw new Problem('unauthorized', 'The token is unknown or revoked, or the link has expired.');
        const earlier = readCookie(request);
        if (earlier) await credentials.close(earlier);
        reply.header('set-cookie', cookieHeader(request, await credentials.openCookie(holder), LASTS_MS.cookie));
        return shown(holder);
      },
    );

    app.delete(
      SESSION,
      { config, schema: { tags, summary: 'Sign a browser out', response: { 204: noContent } } },
      async (request, reply) => {
        const secret = readCookie(request);
        if (secret) await credentials.close(secret);
        return reply
          .header('set-cookie', cookieHeader(request, '', 0))
          .code(204)
          .send();
      },
    );
  };
}
