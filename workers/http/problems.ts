import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { hasZodFastifySchemaValidationErrors } from 'fastify-type-provider-zod';
import { z } from 'zod';
import type { Services } from '../../activities/services.ts';
import { outageCause } from '../../features/monitoring/index.ts';
import { isConnectionLoss, isContention } from '../../platform/db/database.ts';
import { codeOf, Problem, type ProblemKind } from '../../platform/problem.ts';

export const PROBLEM_TYPE = 'application/problem+json';

export const problemDocument = z
  .object({ type: z.string(), title: z.string(), status: z.int(), detail: z.string() })
  .meta({ id: 'Problem', description: 'An RFC 9457 problem document.' });

const STATUSES: Record<ProblemKind, number> = {
  usage: 400,
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  gone: 410,
  too_large: 413,
  unavailable: 503,
};
const FAULTS_SHOWN = 5;
const FAULT_CHARACTERS = 300;

function problem(status: number, detail: string): z.infer<typeof problemDocument> {
  return { type: 'about:blank', title: STATUS_CODES[status] ?? 'Error', status, detail };
}

/** Where a fault is. An element of a list is named by its key, if it has one. */
function placeOf(input: unknown, path: string): string {
  const steps = path.split('/').filter(Boolean);
  let [value, named] = [input, ''];
  for (const step of steps) {
    value = (value as Record<string, unknown> | null | undefined)?.[step];
    const key = (value as { key?: unknown } | null | undefined)?.key;
    if (typeof key === 'string') named = ` (${JSON.stringify(key.slice(0, FAULT_CHARACTERS))})`;
  }
  return steps.length > 0 ? `${steps.join('.')}${named}: ` : '';
}

export function describeFaults(input: unknown, faults: { instancePath: string; message?: string }[]): string {
  return faults
    .slice(0, FAULTS_SHOWN)
    .map((fault) => `${placeOf(input, fault.instancePath)}${fault.message?.slice(0, FAULT_CHARACTERS)}.`)
    .join(' ');
}

export const UNEXPECTED = "Something went wrong in Nightloom. The server's log says where.";

/** What a caller may be told of an operation's failure. Any other error's message may quote a note. */
export function expectedProblem(error: unknown, home: string): Problem | undefined {
  if (error instanceof Problem) return error;
  if (isConnectionLoss(error))
    return outageCause(error, home) ?? new Problem('unavailable', 'Postgres does not answer. Try again in a moment.');
  if (isContention(error)) return new Problem('conflict', 'Another change to the same data got in the way. Try again.');
}

function problemOf(error: FastifyError, request: FastifyRequest, home: string) {
  const expected = expectedProblem(error, home);
  if (expected) return problem(STATUSES[expected.kind], expected.message);
  const { statusCode = 500, code, message, validationContext } = error;
  if (hasZodFastifySchemaValidationErrors(error)) {
    const part = { params: 'path', querystring: 'query', headers: 'header', body: 'body' }[validationContext ?? 'body'];
    return problem(400, `The request's ${part} is not valid. ${describeFaults(request.body, error.validation)}`);
  }
  if (code === 'FST_ERR_BAD_URL') return problem(400, 'The path is not URL-encoded UTF-8. Write a % in a key as %25.');
  if (code === 'FST_ERR_CTP_BODY_TOO_LARGE') {
    const { key } = request.params as { key?: string };
    const subject = key === undefined ? 'The request' : `The request for ${JSON.stringify(key)}`;
    return problem(413, `${subject} is over this route's limit of ${request.routeOptions.bodyLimit / 2 ** 20} MB.`);
  }
  if (statusCode >= 400 && statusCode < 500) return problem(statusCode, message);
  return problem(500, UNEXPECTED);
}

export function answerError({ log, settings }: Services) {
  return (error: FastifyError, request: FastifyRequest, reply: FastifyReply): void => {
    const document = problemOf(error, request, settings.home);
    const { status } = document;
    if (status === 500 && !reply.raw.destroyed) {
      log.error({ error, method: request.method, route: request.routeOptions.url }, 'A request failed.');
    }
    if (status === 401) reply.header('www-authenticate', 'Bearer');
    // Closing on a client that is still sending would show it a broken pipe in place of this answer.
    if (status === 413) reply.removeHeader('connection');
    reply.code(status).type(PROBLEM_TYPE).send(JSON.stringify(document));
  };
}

export function refuseUnknownRoute({ method, url }: FastifyRequest): never {
  const [path = ''] = url.split('?');
  const advice = /\/(notes|documents)\/[^/]+\//.test(path)
    ? "Write a / in a note's key as %2F."
    : '/openapi.json lists them.';
  throw new Problem('not_found', `There is no route ${method} ${path}. ${advice}`);
}

/** For what never became a request. */
export function answerUnreadable(error: Error, socket: Socket): void {
  if (!socket.writable || codeOf(error) === 'ECONNRESET') return void socket.destroy();
  const known: Record<string, ReturnType<typeof problem>> = {
    HPE_HEADER_OVERFLOW: problem(431, 'The path and the headers are too long.'),
    ERR_HTTP_REQUEST_TIMEOUT: problem(408, 'The request took too long to arrive.'),
  };
  const document = known[codeOf(error) ?? ''] ?? problem(400, 'The request is not valid HTTP. URL-encode its path.');
  const body = JSON.stringify(document);
  const headers = `Content-Type: ${PROBLEM_TYPE}\r\nContent-Length: ${body.length}\r\nConnection: close`;
  socket.end(`HTTP/1.1 ${document.status} ${document.title}\r\n${headers}\r\n\r\n${body}`, () => socket.destroy());
}
