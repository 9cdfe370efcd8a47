import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readHealth } from '../../features/monitoring/health/report.ts';
import { searchIndex } from '../../features/search/index.ts';
import { RERANKER } from '../../models/encoders/catalogue.ts';
import { createEncoders } from '../../models/encoders/encoders.ts';
import { checkedPaths, fetchParts, installedRuntime, missingPart } from '../../models/encoders/files.ts';
import { installRuntime } from '../../models/encoders/runtime.ts';
import { windowsOf } from '../../models/encoders/windows.ts';
import { AwakeClock } from '../../platform/time/awake-clock.ts';
import { readSettings } from '../../workers/settings.ts';
import { fetchRealEncoders } from '../support/encoders.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { startNightloom } from '../support/nightloom.ts';
import { searcher } from '../support/searches.ts';
import { tempFolder, until } from '../support/servers.ts';

const { signal } = new AbortController();
const emptyCache = (env = {}) => readSettings({ NIGHTLOOM_CACHE: tempFolder(), ...env });

/** The reranker's files at their right sizes, full of zeros. */
function damagedIn(folder: string): string {
  const [weights] = Object.values(RERANKER.files).map(({ name, bytes }) => {
    const path = join(folder, RERANKER.repository, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, '');
    truncateSync(path, bytes);
    return path;
  });
  return weights;
}

/** Puts a shell script in npm's place. */
function npmThat(script: string) {
  const folder = tempFolder();
  writeFileSync(join(folder, 'npm'), `#!/bin/sh\n${script}`, { mode: 0o755 });
  vi.stubEnv('PATH', folder + delimiter + process.env.PATH);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test("the real encoders work from a named folder with downloads off, across languages, and through their process's death", async () => {
  await fetchRealEncoders();
  const settings = emptyCache({ NIGHTLOOM_ENCODERS: readSettings({}).modelCache, NIGHTLOOM_DOWNLOADS: 'off' });
  const warnings = [];
  const log: any = { warn: (line) => warnings.push(line) };
  const clock = new AwakeClock();
  const encoders = createEncoders({ settings, clock, log });
  onTestFinished(() => clock.stop());
  onTestFinished(encoders.stop);

  const [cat, tax, asked] = await encoders.embed(['The cat sleeps.', 'Taxes are due.', '猫在睡觉'], { signal });
  const cosine = (other: Float32Array) => asked.reduce((sum, part, at) => sum + part * other[at], 0);
  expect(cosine(cat)).toBeGreaterThan(0.8);
  expect(cosine(tax)).toBeLessThan(0.3);

  const children = execFileSync('ps', ['-axo', 'pid=,ppid=,command='], { encoding: 'utf8' });
  const [, pid] = new RegExp(`^ *(\\d+) +${process.pid} +nightloom encoders`, 'm').exec(children);
  process.kill(Number(pid), 'SIGKILL');
  const passages = ['The ferry leaves at nine.', 'Oolong is a tea.'];
  const [right, wrong] = await encoders.rerank('When does the ferry leave?', passages, { signal });
  expect([right > 0, wrong < 0, warnings]).toEqual([true, true, [expect.stringContaining('SIGKILL')]]);
  expect(existsSync(settings.modelCache)).toBe(false);
});

test("a damaged file is named, and is removed from the cache but never from the operator's folder", async () => {
  const own = emptyCache();
  const cached = damagedIn(own.modelCache);
  await expect(checkedPaths(own, 'reranker', { discard: true })).rejects.toThrow(/damaged.*fetched again/);
  const named = emptyCache({ NIGHTLOOM_ENCODERS: tempFolder() });
  expect(missingPart(named, 'reranker').message).toMatch(/lacks a whole .*\.onnx\. Put https:.*\.onnx there/);
  const given = damagedIn(named.encoderFolder);
  await expect(checkedPaths(named, 'reranker', { discard: true })).rejects.toThrow(/damaged.*Replace it with https:/);
  expect([existsSync(cached), existsSync(given)]).toEqual([false, true]);
});

test('the runtime is installed without its scripts, and as WebAssembly where the native build does not load', async () => {
  const [settings, asked] = [emptyCache(), join(tempFolder(), 'asked')];
  npmThat(`echo "$@" >> ${asked}
    mkdir -p node_modules/onnxruntime-node node_modules/onnxruntime-web
    echo 'throw new Error("too old")' > node_modules/onnxruntime-node/index.js
    touch node_modules/onnxruntime-web/index.js`);
  await installRuntime(settings, signal);
  expect(installedRuntime(settings).runtime).toBe('onnxruntime-web');
  expect(readFileSync(asked, 'utf8')).toMatch(/^(.* --ignore-scripts .*\n)+$/);
  expect(readdirSync(settings.modelCache)).toEqual(['downloads', expect.stringContaining('onnxruntime-web')]);
});

test('an npm that fails leaves no runtime and is quoted, and with downloads off it is not run', async () => {
  npmThat('echo "npm error code ENOTFOUND" >&2; exit 1');
  const settings = emptyCache();
  await expect(installRuntime(settings, signal)).rejects.toThrow(/could not be installed with npm: .*ENOTFOUND/);
  expect(installedRuntime(settings)).toBeUndefined();

  const off = emptyCache({ NIGHTLOOM_DOWNLOADS: 'off' });
  damagedIn(off.modelCache);
  await fetchParts(off, 'reranker', signal);
  expect(missingPart(off, 'reranker').message).toMatch(/NIGHTLOOM_DOWNLOADS is off.*`npm install /);
});

test('while the hub is away, search goes by keyword, says what is missing, and the home is not ill for it', async () => {
  const hub = await loopbackServer((response) => response.destroy());
  const app = await startNightloom({
    ...{ jobs: [searchIndex], scheduler: false },
    env: {
      ...{ NIGHTLOOM_ENCODERS: 'on', NIGHTLOOM_DOWNLOADS: 'on', NIGHTLOOM_EMBED_MODEL: '' },
      ...{ NIGHTLOOM_CACHE: tempFolder(), HF_ENDPOINT: hub.url },
    },
  });
  const user = searcher(app, 'mei');
  await user.put('tea', 'Green oolong.');
  expect(await app.run('search-index')).toMatchObject({ outcome: 'deferred', failed: 0 });
  const cause = `The built-in embedder could not be fetched from 127.0.0.1:${hub.port}`;
  await until('the search says why', async () => (await user.search('oolong')).notice.includes(cause));
  expect(await user.search('oolong')).toMatchObject({ mode: 'keywords', items: [{ key: 'tea' }] });
  expect(app.said).toContainEqual(expect.stringMatching(/embedder \(128 MB\) is being set up/));
  expect((await readHealth(app.services)).model.absences[0]).toMatchObject({ optional: true });
});

test('windows hold all of a text, and none is too long', () => {
  const text = `One two. ${Array.from({ length: 95 }, (_, at) => `w${at}`).join(' ')}. Three four five.`;
  const words = (part: string) => part.match(/\w+/g) ?? [];
  const windows = windowsOf(text, words, 16);
  expect(new Set(windows.flat())).toEqual(new Set(words(text)));
  expect(Math.max(...windows.map(({ length }) => length))).toBeLessThanOrEqual(16);
});
