// This file runs in browsers too, so it imports nothing but types.
import type { CallOptions, Client, Method } from './types.ts';

export type { Answer, CallOptions, Client, Input, Item, ListPath, Method, Path } from './types.ts';

export interface ClientOptions {
  /** Such as `http://127.0.0.1:7723`. An empty one is a web page's own origin. */
  url: string;
  token?: string | undefined;
  fetch?: typeof fetch;
}

/** The service refused or failed. The message is its problem document's `detail`. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

interface Given extends CallOptions {
  params?: Record<string, unknown>;
  query?: Record<string, unknown>;
  body?: unknown;
}

const textOf = (value: unknown) => (value instanceof Date ? value.toISOString() : String(value));

function target(path: string, { params = {}, query = {} }: Given): string {
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => {
    const text = textOf(params[name] ?? '');
    // A URL resolves dots even when they are encoded, and deleting the note ".." would then delete its user.
    if (/^\.{0,2}$/.test(text)) throw new TypeError(`The ${name} in a path cannot be missing, empty, "." or "..".`);
    return encodeURIComponent(text);
  });
  const search = new URLSearchParams();
  for (const [name, given] of Object.entries(query)) {
    for (const value of [given ?? []].flat()) search.append(name, textOf(value));
  }
  return String(search) ? `${filled}?${search}` : filled;
}

const isBytes = (body: unknown): body is Blob =>
  body instanceof Blob || body instanceof ArrayBuffer || ArrayBuffer.isView(body);

async function read(response: Response): Promise<unknown> {
  const type = response.headers.get('content-type') ?? '';
  if (response.status === 204 || type === '') return undefined;
  if (response.headers.get('content-disposition')?.startsWith('attachment') && response.ok) return response.blob();
  if (/^application\/(\w+\+)?json\b/.test(type)) return response.json();
  return /^text\/|\+xml\b/.test(type) ? response.text() : response.blob();
}

export function createClient({ url, token, fetch: send = fetch }: ClientOptions): Client {
  async function call(method: Method, path: string, given: Given = {}): Promise<unknown> {
    const { body, signal } = given;
    const headers = new Headers(given.headers);
    const isJson = body !== undefined && !isBytes(body);
    if (isJson) headers.set('content-type', 'application/json');
    if (token) headers.set('authorization', `Bearer ${token}`);
    const response = await send(url.replace(/\/+$/, '') + target(path, given), {
      method: method.toUpperCase(),
      headers,
      body: isBytes(body) ? body : JSON.stringify(body),
      signal,
    });
    if (response.ok) return read(response);
    // A proxy's error page is no problem document.
    const problem = (await read(response).catch(() => undefined)) as { detail?: string } | undefined;
    throw new ApiError(response.status, problem?.detail ?? `The server answered with status ${response.status}.`);
  }

  async function* each(path: string, given: Given = {}) {
    for (let cursor = given.query?.cursor; cursor !== null; ) {
      const page = await call('get', path, { ...given, query: { ...given.query, cursor } });
      const { items, next } = page as { items: unknown[]; next: string | null };
      yield* items;
      // A feed's `next` is never null: it has ended, for now, when it stands still.
      cursor = next === cursor ? null : next;
    }
  }

  const methods = (['get', 'put', 'post', 'patch', 'delete'] as const).map((method) => [
    method,
    (path: string, given?: Given) => call(method, path, given),
  ]);
  return { ...Object.fromEntries(methods), each };
}
