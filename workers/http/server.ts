import { type AddressInfo, isIPv6 } from 'node:net';
import Fastify from 'fastify';
import { serializerCompiler, validatorCompiler, type ZodTypeProvider } from 'fastify-type-provider-zod';
import type { Services } from '../../activities/services.ts';
import { credentials } from '../../features/accounts/index.ts';
import { overviewRoutes } from '../../features/monitoring/index.ts';
import type { App, Routes } from '../../features/route.ts';
import { codeOf, messageOf, Problem } from '../../platform/problem.ts';
import type { Settings } from '../../platform/settings.ts';
import { ExcessiveJson, parseBoundedJson } from '../../platform/text/bounded-json.ts';
import { MINUTE, SECOND } from '../../workflows/rules/duration.ts';
import { ROUTES } from '../features.ts';
import { authorize } from './auth.ts';
import { guard } from './guard.ts';
import { mcpRoutes } from './mcp.ts';
import { serveOpenApi } from './openapi.ts';
import { pageRoutes } from './page.ts';
import { probeRoutes } from './probes.ts';
import { answerError, answerUnreadable, refuseUnknownRoute } from './problems.ts';
import { sessionRoutes } from './session.ts';

export interface ApiOptions {
  /** The operator's token. */
  token: string;
  /** Served beside the built-in ones. */
  routes?: readonly Routes[];
  /** One more condition for `/readyz`. */
  isReady?(): boolean | Promise<boolean>;
  /** That of an embedded Temporal. */
  temporalUiUrl?: string | undefined;
}

export interface Api {
  url: string;
  stop(): Promise<void>;
}

/** As long as Node lets a path be, so that a key which is too long gets its own message. */
const MAX_SEGMENT_CHARACTERS = 16 * 1024;
const UPLOAD_LIMIT_MS = 5 * MINUTE;
const STOP_GRACE_MS = 2 * SECOND;

/** Whatever its stated type, so that `curl -d` works. The parser's own message would quote the text. */
async function readJson(request: { is404: boolean }, body: Buffer): Promise<unknown> {
  if (request.is404 || body.length === 0) return undefined;
  try {
    return parseBoundedJson(new TextDecoder('utf-8', { fatal: true }).decode(body));
  } catch (error) {
    if (error instanceof ExcessiveJson) throw new Problem('too_large', `The request's body ${error.message}.`);
    throw new Problem('invalid', `The request's body is not valid ${error instanceof SyntaxError ? 'JSON' : 'UTF-8'}.`);
  }
}

function cannotListen({ host, port }: Settings, cause: unknown): Problem {
  const message =
    codeOf(cause) === 'EADDRINUSE'
      ? `Port ${port} on ${host} is in use. Stop the program that holds it, or set NIGHTLOOM_PORT to another port.`
      : `The API cannot listen on ${host}, port ${port} (${messageOf(cause)}). Check NIGHTLOOM_HOST and NIGHTLOOM_PORT.`;
  return new Problem('usage', message, { cause });
}

function urlOf({ address, port }: AddressInfo): string {
  const host = { '0.0.0.0': '127.0.0.1', '::': '::1' }[address] ?? address;
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** All routes, on no port yet. */
export async function buildApp(shared: Services, options: ApiOptions): Promise<App> {
  const services = { ...shared, db: shared.db.forRequests(), nudge: () => shared.nudge() };
  const { db, settings } = services;
  const known = credentials(db, options.token);
  const app: App = Fastify({
    routerOptions: { maxParamLength: MAX_SEGMENT_CHARACTERS },
    requestTimeout: UPLOAD_LIMIT_MS,
    return503OnClosing: false,
    frameworkErrors: answerError(services),
    clientErrorHandler: answerUnreadable,
  }).withTypeProvider<ZodTypeProvider>();
  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializerCompiler);
  app.setErrorHandler(answerError(services));
  app.setNotFoundHandler(refuseUnknownRoute);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, readJson);
  app.decorateRequest('tokenOwner');
  app.addHook('onRequest', guard(settings));
  app.addHook('onRequest', authorize(known));

  await serveOpenApi(app);
  const own = [
    mcpRoutes,
    pageRoutes,
    probeRoutes(options.isReady),
    sessionRoutes(known),
    overviewRoutes(options.temporalUiUrl),
  ];
  for (const add of new Set([...own, ...ROUTES, ...(options.routes ?? [])])) add(app, services);
  await app.ready();
  return app;
}

export async function startApi(services: Services, options: ApiOptions): Promise<Api> {
  const { settings } = services;
  const app = await buildApp(services, options);
  await app.listen({ host: settings.host, port: settings.port }).catch(async (error) => {
    await app.close();
    throw cannotListen(settings, error);
  });

  return {
    url: urlOf(app.server.address() as AddressInfo),
    async stop() {
      const cutOff = setTimeout(() => app.server.closeAllConnections(), STOP_GRACE_MS);
      await app.close().finally(() => clearTimeout(cutOff));
    },
  };
}
