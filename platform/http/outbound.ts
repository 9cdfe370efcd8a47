import { unescape as percentDecode } from 'node:querystring';
import { pipeline, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { codeOf } from '../problem.ts';
import { guardedAgent, type Network, realNetwork } from './guarded-agent.ts';
import { OutboundError } from './outbound-error.ts';

export const MAX_REDIRECTS = 5;
const DEFAULT_MAX_BYTES = 10 * 1024 * 1024;

/** The only headers that follow a redirect to another origin. Any other may be a credential or a signature. */
const HARMLESS_HEADER = /^(accept(-.+)?|content-type|user-agent|if-none-match|if-modified-since)$/;

const DECODERS = new Map<string | undefined, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

export interface OutboundRequest {
  url: string;
  method?: 'GET' | 'HEAD' | 'POST' | 'PUT' | 'DELETE';
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  allowPrivate: boolean;
  /** The only time limit. It covers lookups, redirects and the body. */
  signal: AbortSignal;
  /** The most that the answer's body may hold once it is decompressed. */
  maxBytes?: number;
  /** Leaves the answer's body unread, so that nothing about it can fail a request that took effect. */
  ignoreBody?: boolean;
}

export interface OutboundResponse {
  status: number;
  /** Names are in lower case, and repeated values are joined by commas. */
  headers: Record<string, string>;
  body: Buffer;
  url: string;
  /** There was a redirect, and every one was permanent. */
  movedPermanently: boolean;
}

/** Asks a URL that may come from a user. Any status is an answer; no answer is an OutboundError, unless cancelled. */
export async function request(options: OutboundRequest, network: Network = realNetwork): Promise<OutboundResponse> {
  const { method = 'GET', body, signal, maxBytes = DEFAULT_MAX_BYTES } = options;
  let url = httpUrl(options.url);
  let headers = firstHeaders(url, options.headers);
  const redirects: number[] = [];
  const agent = guardedAgent(network, options.allowPrivate, signal);
  try {
    while (redirects.length <= MAX_REDIRECTS) {
      signal.throwIfAborted();
      const path = url.pathname + url.search;
      const answer = await agent.request({ origin: url.origin, path, method, headers, body, signal });
      // Dropping a body unread makes it emit an error, which is of no interest.
      answer.body.on('error', () => {});
      const answerHeaders = flatten(answer.headers);
      if (!answerHeaders.location || !isFollowed(answer.statusCode, method)) {
        const empty = options.ignoreBody || method === 'HEAD' || [204, 304].includes(answer.statusCode);
        return {
          status: answer.statusCode,
          headers: answerHeaders,
          body: empty ? Buffer.alloc(0) : await read(answer.body, answerHeaders['content-encoding'], maxBytes),
          url: url.href,
          movedPermanently: redirects.length > 0 && redirects.every((status) => status === 301 || status === 308),
        };
      }
      answer.body.destroy();
      redirects.push(answer.statusCode);
      const next = httpUrl(answerHeaders.location, url);
      if (next.origin !== url.origin) {
        headers = Object.fromEntries(Object.entries(headers).filter(([name]) => HARMLESS_HEADER.test(name)));
      }
      url = next;
    }
    throw new OutboundError('too_many_redirects', `The URL redirects more than ${MAX_REDIRECTS} times. Check it.`);
  } catch (error) {
    throw explain(error, url.host, signal);
  } finally {
    await agent.destroy();
  }
}

function httpUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  const subject = base ? `The redirect from ${base.host}` : 'The address';
  throw new OutboundError('bad_url', `${subject} is not an http:// or https:// URL. Check it.`);
}

function firstHeaders({ username, password }: URL, given: Record<string, string> = {}): Record<string, string> {
  const login = Buffer.from(percentDecode(`${username}:${password}`)).toString('base64');
  return {
    'user-agent': 'Nightloom',
    ...(username || password ? { authorization: `Basic ${login}` } : {}),
    ...flatten(given),
  };
}

function flatten(headers: Dispatcher.ResponseData['headers']): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name.toLowerCase(), [value].flat().join(', ')]),
  );
}

/** A browser would turn a POST into a GET at 301, 302 or 303, and a lost body would then pass for delivered. */
function isFollowed(status: number, method: string): boolean {
  return [307, 308].includes(status) || ([301, 302, 303].includes(status) && ['GET', 'HEAD'].includes(method));
}

async function read(body: Readable, encoding: string | undefined, maxBytes: number): Promise<Buffer> {
  const decoder = DECODERS.get(encoding?.toLowerCase());
  const chunks: Buffer[] = [];
  let bytes = 0;
  // A pipeline hands its errors to its last stream, so the loop meets them.
  for await (const chunk of decoder ? pipeline(body, decoder(), () => {}) : body) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new OutboundError('too_large', `The answer is over the limit of ${maxBytes} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Only the code of a library's error is kept, because its message may quote the request. */
function explain(error: unknown, host: string, signal: AbortSignal): unknown {
  if (error instanceof OutboundError) return error;
  if (!signal.aborted) {
    return new OutboundError('unreachable', `The request to ${host} failed (${codeOf(error) ?? 'no error code'}).`);
  }
  const timedOut = signal.reason instanceof Error && signal.reason.name === 'TimeoutError';
  return timedOut ? new OutboundError('timeout', `${host} did not answer in time.`) : signal.reason;
}
