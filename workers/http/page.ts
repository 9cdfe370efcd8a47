import sendFile from '@fastify/send';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Routes } from '../../features/route.ts';
import { PAGE_FOLDER } from '../../platform/package-root.ts';
import { Problem } from '../../platform/problem.ts';

const options = { config: { access: 'public' }, schema: { hide: true } } as const;

async function send(name: string, request: FastifyRequest, reply: FastifyReply) {
  const file = await sendFile(request.raw, encodeURIComponent(name), { root: PAGE_FOLDER, acceptRanges: false });
  if (file.type !== 'file') {
    throw new Problem('not_found', 'The page has no such file. In a checkout, `npm run build` builds it.');
  }
  return reply.code(file.statusCode).headers(file.headers).header('cache-control', 'no-cache').send(file.stream);
}

/** The page holds no data of its own, so its files need no token. */
export const pageRoutes: Routes = (app) => {
  app.get('/', options, (request, reply) => send('index.html', request, reply));
  app.get('/page/:file', options, (request, reply) => send((request.params as { file: string }).file, request, reply));
};
