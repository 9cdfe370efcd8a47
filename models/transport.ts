import { Agent, type buildConnector, request } from 'undici';
import { ZodError, type z } from 'zod';
import { codeOf } from '../platform/problem.ts';

const MAX_RESPONSE_BYTES = 8 * 1024 * 1024;

/** An answer other than 200. `detail` may echo the prompt: match on it, and never show it. */
export class HttpFailure extends Error {
  readonly status: number;
  readonly detail: string;

  constructor(status: number, detail: string) {
    super(`HTTP ${status}`);
    this.status = status;
    this.detail = detail;
  }
}

export const isUnreadable = (error: unknown) =>
  error instanceof SyntaxError || error instanceof ZodError || codeOf(error) === 'UND_ERR_RES_EXCEEDED_MAX_SIZE';

export const isDropped = (error: unknown) => ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'].includes(codeOf(error) ?? '');

/**
 * Gives the text of a 200, for a POST if there is a body. It follows no redirect, so a prompt goes to the configured
 * address or nowhere. The signal is the only time limit: a slow model is silent for longer than Node's default of 300 s.
 */
export function transport({ key, connect }: { key?: string; connect?: buildConnector.connector } = {}) {
  const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0, maxResponseSize: MAX_RESPONSE_BYTES, connect });
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json',
    ...(key && { authorization: `Bearer ${key}` }),
  };
  return async (url: string, body: string | undefined, signal: AbortSignal): Promise<string> => {
    const response = await request(url, { dispatcher, signal, method: body ? 'POST' : 'GET', headers, body });
    const text = await response.body.text();
    if (response.statusCode !== 200) throw new HttpFailure(response.statusCode, text);
    return text;
  };
}

/** Throws the signal's reason if it aborts, and what `explain` makes of any other failure. */
export async function checkedCall<T>(
  signal: AbortSignal,
  send: () => Promise<unknown>,
  shape: z.ZodType<T>,
  explain: (error: unknown) => Error,
): Promise<T> {
  signal.throwIfAborted();
  try {
    return shape.parse(await send());
  } catch (error) {
    signal.throwIfAborted();
    throw explain(error);
  }
}
