import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, readdir, rename, rm, stat, statfs } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { finished, pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvHttpProxyAgent, fetch } from 'undici';
import { z } from 'zod';
import { messageOf } from '../platform/problem.ts';
import type { Settings } from '../platform/settings.ts';
import { readRecord, shortHash, syncPath, writeWhole } from '../platform/system/private-files.ts';
import { tryLock } from '../platform/system/process-lock.ts';
import { isAlive, ownMark, processMark } from '../platform/system/processes.ts';
import { MINUTE, SECOND } from '../workflows/rules/duration.ts';
import { ModelUnavailable } from './errors.ts';

const SILENCE_LIMIT_MS = 2 * MINUTE;
const REPORT_EVERY_MS = SECOND / 2;
/** The database may share the disk. */
const SPARE_BYTES = 200e6;
/** Each read or write waits for a turn of the event loop, and in a busy service thousands of turns take a minute. */
const BYTES_AT_ONCE = 4 * 2 ** 20;

type DownloadSettings = Pick<Settings, 'downloads' | 'hubUrl' | 'modelCache'>;

export interface PinnedFile {
  url: string;
  /** A file appears here only once it is whole and checked. */
  path: string;
  bytes: number;
  sha256: string;
}

const progressRecord = z.object({ label: z.string(), doneBytes: z.number(), totalBytes: z.number(), by: processMark });
export type DownloadProgress = Omit<z.infer<typeof progressRecord>, 'by'>;

export const hubFile = ({ hubUrl }: DownloadSettings, repository: string, file: string) =>
  `${hubUrl}/${repository}/resolve/main/${file}`;

export const formatBytes = (bytes: number) =>
  bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${Math.ceil(bytes / 1e6)} MB`;

const progressFolder = ({ modelCache }: DownloadSettings) => join(modelCache, 'downloads');
const partOf = ({ path }: PinnedFile) => `${path}.part`;
const sizeOf = async (path: string) => (await stat(path).catch(() => undefined))?.size ?? 0;

export async function sha256Of(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const part of createReadStream(path, { highWaterMark: BYTES_AT_ONCE })) hash.update(part);
  return hash.digest('hex');
}

/** What any process on this machine is fetching now. */
export async function listDownloads(settings: DownloadSettings): Promise<DownloadProgress[]> {
  const folder = progressFolder(settings);
  const names = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith('.json'));
  const records = await Promise.all(names.map((name) => readRecord(join(folder, name), progressRecord)));
  return records
    .filter((record) => record !== undefined)
    .filter(({ by }) => isAlive(by))
    .map(({ by: _, ...progress }) => progress);
}

/** Runs `work` in one process at a time for each label, and publishes what it reports for `listDownloads`. */
export async function trackDownload<T>(
  settings: DownloadSettings,
  label: string,
  signal: AbortSignal,
  work: (report: (doneBytes: number, totalBytes: number) => Promise<void>) => Promise<T>,
): Promise<T> {
  await mkdir(progressFolder(settings), { recursive: true });
  const path = join(progressFolder(settings), shortHash(label));
  let lock = await tryLock(`${path}.lock`);
  for (; 'heldBy' in lock; lock = await tryLock(`${path}.lock`)) await sleep(REPORT_EVERY_MS, null, { signal });

  const by = ownMark();
  let dueAt = 0;
  try {
    return await work(async (doneBytes, totalBytes) => {
      if (performance.now() < dueAt) return;
      dueAt = performance.now() + REPORT_EVERY_MS;
      await writeWhole(`${path}.json`, JSON.stringify({ label, doneBytes, totalBytes, by }));
    });
  } finally {
    await rm(`${path}.json`, { force: true });
    await lock.release();
  }
}

export async function requireRoom(folder: string, bytes: number): Promise<void> {
  const { blocks, bavail, bsize } = await statfs(folder);
  if (blocks === 0 || bavail * bsize >= bytes + SPARE_BYTES) return;
  throw new Error(
    `it needs ${formatBytes(bytes + SPARE_BYTES)} in ${folder}, and ${formatBytes(bavail * bsize)} is free`,
  );
}

async function fetchRest(file: PinnedFile, signal: AbortSignal, onBytes: (had: number) => Promise<void>) {
  let had = await sizeOf(partOf(file));
  if (had >= file.bytes) return;
  await onBytes(had);
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: SILENCE_LIMIT_MS, bodyTimeout: SILENCE_LIMIT_MS });
  try {
    const headers = { 'accept-encoding': 'identity', ...(had > 0 && { range: `bytes=${had}-` }) };
    const { status, ok, body, headers: given } = await fetch(file.url, { dispatcher, headers, signal });
    if (!ok || !body) throw new Error(`the answer for ${basename(file.path)} was ${status}`);
    // A server that knows no ranges sends the whole file.
    if (status !== 206) had = 0;
    // A login page must not replace what was fetched so far, nor another file be fetched whole at every try.
    const bytes = had + Number(given.get('content-length') ?? file.bytes - had);
    if (bytes !== file.bytes) throw new Error(`${basename(file.path)} has ${bytes} bytes there, and not ${file.bytes}`);
    const target = createWriteStream(partOf(file), { flags: had > 0 ? 'a' : 'w', highWaterMark: BYTES_AT_ONCE });
    async function* counted(parts: AsyncIterable<Uint8Array>) {
      for await (const part of parts) {
        yield part;
        had += part.length;
        if (had > file.bytes) return;
        await onBytes(had);
      }
    }
    // What has come is written even if the rest never does.
    await pipeline(counted(body), target, { end: false }).finally(() => finished(target.end()));
  } finally {
    await dispatcher.destroy();
  }
}

async function missingOf(files: PinnedFile[]): Promise<PinnedFile[]> {
  const sizes = await Promise.all(files.map(({ path }) => sizeOf(path)));
  return files.filter(({ bytes }, index) => sizes[index] !== bytes);
}

/**
 * Fetches the files that are not there yet, going on from where any earlier try stopped. Throws `ModelUnavailable`,
 * and may then be called again.
 */
export async function download(
  settings: DownloadSettings,
  label: string,
  files: PinnedFile[],
  signal: AbortSignal,
): Promise<void> {
  const [first] = await missingOf(files);
  if (!first) return;
  if (!settings.downloads)
    throw new ModelUnavailable('model_missing', `${label} is not on this machine, and NIGHTLOOM_DOWNLOADS is off.`);

  const sum = (some: PinnedFile[]) => some.reduce((total, { bytes }) => total + bytes, 0);
  try {
    await trackDownload(settings, label, signal, async (report) => {
      const missing = await missingOf(files);
      for (const [index, file] of missing.entries()) {
        const leftBytes = sum(missing.slice(index));
        await mkdir(dirname(file.path), { recursive: true });
        await requireRoom(dirname(file.path), leftBytes - (await sizeOf(partOf(file))));
        await fetchRest(file, signal, (had) => report(sum(files) - leftBytes + had, sum(files)));
        if ((await sha256Of(partOf(file))) !== file.sha256) {
          await rm(partOf(file));
          throw new Error(`${basename(file.path)} came with the wrong checksum, and was thrown away`);
        }
        await syncPath(partOf(file));
        await rename(partOf(file), file.path);
      }
    });
  } catch (error) {
    signal.throwIfAborted();
    const cause = messageOf((error as Error).cause ?? error);
    throw new ModelUnavailable(
      'model_missing',
      `${label} could not be fetched from ${new URL(first.url).host}: ${cause}.`,
    );
  }
}
