import { createReadStream, existsSync } from 'node:fs';
import { link, mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Ollama as Client } from 'ollama/browser';
import { Agent, request, fetch as slowFetch } from 'undici';
import { messageOf } from '../platform/problem.ts';
import type { Settings } from '../platform/settings.ts';
import { bytesOf, type HubModel } from './chat-models.ts';
import { download, formatBytes, hubFile, requireRoom, trackDownload } from './downloads.ts';

/** Converting a model is silent for minutes. */
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
/** An import writes the weights once as they are and once at half the size. */
const IMPORT_ROOM = 1.55;
const NETWORK_FAULT = /pull model manifest: (?!file does not exist|412)|max retries exceeded|dial tcp|proxyconnect/;

export interface Target {
  url: string;
  /** Its `OLLAMA_MODELS`, if the server is our own. */
  store?: string;
  settings: Pick<Settings, 'downloads' | 'hubUrl' | 'modelCache'>;
  say(line: string): void;
  signal: AbortSignal;
}

/** Not one byte came, so another source is worth a try. */
export class RegistryUnreachable extends Error {}

const clientOf = ({ url, signal }: Target) =>
  new Client({
    host: url,
    fetch: (address, init) => slowFetch(String(address), { ...(init as object), dispatcher, signal }) as never,
  });

/** All homes share our store, and a sweep must not meet the layers of a model that is still coming. */
const withStore = <T>({ settings, store, signal }: Target, work: () => Promise<T>) =>
  store ? trackDownload(settings, store, signal, work) : work();

/** Has Ollama fetch a model from its registry. It goes on from where an earlier try stopped. */
export async function pull(target: Target, model: string, knownBytes?: number): Promise<void> {
  const { settings, store, say, signal } = target;
  const layers = new Map<string, { total: number; completed: number }>();
  const sum = (field: 'total' | 'completed') => [...layers.values()].reduce((all, layer) => all + layer[field], 0);
  let moved = false;

  async function announce(bytes: number, hadBytes: number) {
    if (store) await requireRoom(store, bytes - hadBytes);
    say(`Fetching ${model} (${formatBytes(bytes)}) from Ollama's registry.`);
  }

  async function follow(report: (doneBytes: number, totalBytes: number) => Promise<void>) {
    if (knownBytes) await announce(knownBytes, 0);
    const stream = await clientOf(target).pull({ model, stream: true });
    for await (const { digest, total, completed = 0 } of stream) {
      if (!total) continue;
      // The first layer is the weights, which is nearly all.
      if (!knownBytes && layers.size === 0) await announce(total, completed);
      moved ||= completed > (layers.get(digest)?.completed ?? completed);
      layers.set(digest, { total, completed });
      await report(sum('completed'), sum('total'));
    }
  }

  await withStore(target, () => trackDownload(settings, model, signal, follow)).catch((error) => {
    signal.throwIfAborted();
    const cause = messageOf(error.cause ?? error);
    if (!moved && NETWORK_FAULT.test(cause))
      throw new RegistryUnreachable(`Ollama's registry cannot be reached (${cause}).`);
    throw new Error(
      `${model} could not be fetched: ${cause.replace(/.*file does not exist/, 'no model has that name')}.`,
    );
  });
}

/** Removes what an import leaves beside the model, which is several times its size. */
async function sweep(store: string): Promise<void> {
  const [manifests, blobs] = [join(store, 'manifests'), join(store, 'blobs')];
  await Promise.all([manifests, blobs].map((folder) => mkdir(folder, { recursive: true })));
  let used = '';
  for (const entry of await readdir(manifests, { recursive: true, withFileTypes: true })) {
    if (entry.isFile()) used += await readFile(join(entry.parentPath, entry.name), 'utf8');
  }
  for (const name of await readdir(blobs)) {
    if (/^sha256-\w{64}$/.test(name) && !used.includes(name.replace('-', ':'))) await rm(join(blobs, name));
  }
  for (const name of await readdir(store)) {
    if (name.startsWith('ollama-safetensors')) await rm(join(store, name), { recursive: true });
  }
}

async function handOver({ url, store, signal }: Target, { path, sha256 }: { path: string; sha256: string }) {
  // A link spares a copy of some gigabytes. Where none can be made, the file is sent.
  if (store) await link(path, join(store, 'blobs', `sha256-${sha256}`)).catch(() => {});
  const blob = `${url}/api/blobs/sha256:${sha256}`;
  if ((await request(blob, { method: 'HEAD', dispatcher, signal })).statusCode === 200) return;
  const { statusCode, body } = await request(blob, {
    method: 'POST',
    body: createReadStream(path),
    dispatcher,
    signal,
  });
  const answer = await body.text();
  if (statusCode >= 300) throw new Error(`Ollama answered ${statusCode} ${answer.slice(0, 200)}`);
}

/** Fetches a model's weights from the model hub, and has Ollama convert them. */
export async function importFromHub(target: Target, model: HubModel): Promise<void> {
  const { settings, store, say, signal } = target;
  const { name, repository, recipe } = model;
  const folder = join(settings.modelCache, 'imports', repository);
  const files = Object.entries(model.files).map(([file, [bytes, sha256]]) => ({
    ...{ file, bytes, sha256 },
    url: hubFile(settings, repository, file),
    path: join(folder, file),
  }));

  async function fetchAndConvert() {
    if (store) {
      await sweep(store);
      await requireRoom(store, bytesOf(model) * (IMPORT_ROOM + (existsSync(folder) ? 0 : 1)));
    }
    say(`Fetching ${name} (${formatBytes(bytesOf(model))}) from ${new URL(settings.hubUrl).host}.`);
    await download(settings, name, files, signal);
    say(`Converting ${name}. This takes a few minutes, once.`);
    for (const file of files) await handOver(target, file);
    const digests = Object.fromEntries(files.map(({ file, sha256 }) => [file, `sha256:${sha256}`]));
    const creation = { model: name, files: digests, ...recipe, stream: true as const };
    for await (const _ of await clientOf(target).create(creation)) signal.throwIfAborted();
    await rm(folder, { recursive: true, force: true });
    if (store) await sweep(store);
  }

  await withStore(target, fetchAndConvert).catch((error) => {
    signal.throwIfAborted();
    throw error.name === 'ModelUnavailable'
      ? error
      : new Error(`${name} could not be imported: ${messageOf(error.cause ?? error)}.`);
  });
}
