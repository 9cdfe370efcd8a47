import { createHash } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { download, hubFile, listDownloads } from '../../models/downloads.ts';
import { readSettings } from '../../workers/settings.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { tempFolder, until } from '../support/servers.ts';

const WEIGHTS = Buffer.from('0123456789'.repeat(1000));
const HALF = WEIGHTS.length / 2;

function honest(response, { headers }) {
  const from = Number(/\d+/.exec(headers.range ?? '0')[0]);
  response.writeHead(from ? 206 : 200, { 'content-length': WEIGHTS.length - from }).end(WEIGHTS.subarray(from));
}

/** A hub that gives these answers in turn, and then honest ones. */
async function hubWith(answers = [], env = {}) {
  const hub = await loopbackServer((response, request) => (answers.shift() ?? honest)(response, request));
  const settings = readSettings({ HF_ENDPOINT: `${hub.url}/mirror/`, NIGHTLOOM_CACHE: tempFolder(), ...env });
  const path = join(settings.modelCache, 'weights');
  const sha256 = createHash('sha256').update(WEIGHTS).digest('hex');
  const file = { url: hubFile(settings, 'maker/model', 'weights'), path, bytes: WEIGHTS.length, sha256 };
  const get = (signal = new AbortController().signal) => download(settings, 'The model', [file], signal);
  return { hub, settings, path, get };
}

/** The first download is stopped half-way. */
async function interrupted(...answers) {
  const stall = (response) =>
    response.writeHead(200, { 'content-length': WEIGHTS.length }).write(WEIGHTS.subarray(0, HALF));
  const made = await hubWith([stall, ...answers]);
  const stop = new AbortController();
  const first = made.get(stop.signal).catch((error) => error.name);
  await until('half is there', () => statSync(`${made.path}.part`, { throwIfNoEntry: false })?.size === HALF);
  const shown = await listDownloads(made.settings);
  stop.abort();
  expect([await first, existsSync(made.path)]).toEqual(['AbortError', false]);
  return { ...made, shown };
}

test('a file comes from the mirror once, however many ask for it', async () => {
  const { hub, path, get } = await hubWith();
  await Promise.all([get(), get()]);
  await get();
  expect(readFileSync(path)).toEqual(WEIGHTS);
  expect(hub.requests.map(({ path }) => path)).toEqual(['/mirror/maker/model/resolve/main/weights']);
});

test('a download shows while it runs, and goes on from where it stopped, even after a login page', async () => {
  const { hub, settings, path, get, shown } = await interrupted((response) => response.end('Please log in.'));
  expect([shown, await listDownloads(settings)]).toMatchObject([[{ label: 'The model', totalBytes: 10_000 }], []]);
  await expect(get()).rejects.toThrow('weights has 14 bytes there, and not 10000');
  await get();
  expect([readFileSync(path), hub.requests.at(-1).headers.range]).toEqual([WEIGHTS, `bytes=${HALF}-`]);
});

test('a server that knows no ranges sends the file anew', async () => {
  const { path, get } = await interrupted((response) => response.end(WEIGHTS));
  await get();
  expect(readFileSync(path)).toEqual(WEIGHTS);
});

test.each([
  ['other bytes', (response) => response.end(Buffer.alloc(WEIGHTS.length)), /wrong checksum/],
  ['too many bytes', (response) => response.writeHead(200).write(Buffer.concat([WEIGHTS, WEIGHTS])), /wrong checksum/],
  ['an error', (response) => response.writeHead(503).end(), /the answer for weights was 503/],
  ['no answer', (response) => response.destroy(), /could not be fetched from 127\.0\.0\.1:\d+: \w/],
])('after %s there is no file, the cause is named, and the next try succeeds', async (_, answer, cause) => {
  const { path, get } = await hubWith([answer]);
  await expect(get()).rejects.toMatchObject({ code: 'model_missing', message: expect.stringMatching(cause) });
  expect(existsSync(path)).toBe(false);
  await get();
  expect(readFileSync(path)).toEqual(WEIGHTS);
});

test('with downloads off, the hub hears nothing', async () => {
  const { hub, get } = await hubWith([], { NIGHTLOOM_DOWNLOADS: 'off' });
  await expect(get()).rejects.toThrow('NIGHTLOOM_DOWNLOADS is off');
  expect(hub.connections).toBe(0);
});
