import { Ollama as Client } from 'ollama/browser';
import { Agent, request } from 'undici';

const MAX_RESPONSE_BYTES = 8 * 1024 * 1024;

/** The caller's signal is the only time limit: a slow model is silent for longer than Node's default of 300 s. */
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0, maxResponseSize: MAX_RESPONSE_BYTES });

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

/**
 * A client for one call, since the library cannot abort a call that does not stream.
 * It follows no redirect, so a prompt goes to the configured address or nowhere.
 */
export function clientFor(url: string, signal: AbortSignal): Client {
  return new Client({
    host: url,
    async fetch(address, init) {
      const response = await request(String(address), {
        dispatcher,
        signal,
        method: init?.method ?? 'GET',
        headers: { 'content-type': 'application/json', accept: 'application/json' },
        body: typeof init?.body === 'string' ? init.body : null,
      });
      const body = await response.body.text();
      if (response.statusCode !== 200) throw new HttpFailure(response.statusCode, body);
      return new Response(body);
    },
  });
}
