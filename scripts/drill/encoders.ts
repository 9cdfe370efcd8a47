import { once } from 'node:events';
import { cpSync, createReadStream, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { EMBEDDER, ENCODERS } from '../../models/encoders/catalogue.ts';
import { installedRuntime } from '../../models/encoders/files.ts';
import { fetchRealEncoders } from '../../test/support/encoders.ts';
import { readSettings } from '../../workers/settings.ts';

const CUT_AFTER_BYTES = 2 ** 20;

/** The real encoders, in a cache of the drill's own, and a hub from which Nightloom can fetch them again. */
export async function startHub({ folder, defer }) {
  await fetchRealEncoders();
  const settings = readSettings({});
  const cache = join(folder, 'cache');
  const runtime = installedRuntime(settings).folder;
  mkdirSync(join(cache, 'models'), { recursive: true });
  symlinkSync(runtime, join(cache, 'models', basename(runtime)));

  for (const { repository } of Object.values(ENCODERS))
    cpSync(join(settings.modelCache, repository), join(cache, 'models', repository), { recursive: true });

  const server = createServer(({ url, headers }, response) => {
    if (hub.mood === 'away') return response.writeHead(503).end();
    const path = join(settings.modelCache, url.replace('/resolve/main', ''));
    const start = Number(/^bytes=(\d+)-/.exec(headers.range)?.[1] ?? 0);
    response.writeHead(start > 0 ? 206 : 200, { 'content-length': statSync(path).size - start });
    if (hub.mood !== 'cut') return createReadStream(path, { start, highWaterMark: CUT_AFTER_BYTES }).pipe(response);
    hub.cuts++;
    const part = createReadStream(path, { start, end: start + CUT_AFTER_BYTES });
    part.on('end', () => response.socket?.end()).pipe(response, { end: false });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => void server.close().closeAllConnections());
  const hub = {
    mood: undefined,
    cuts: 0,
    weights: join(cache, 'models', EMBEDDER.repository, EMBEDDER.files.weights.name),
    // Else the model of the vectors that the earlier release has made would stay.
    env: {
      NIGHTLOOM_EMBED_MODEL: EMBEDDER.name,
      NIGHTLOOM_CACHE: cache,
      HF_ENDPOINT: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    },
  };
  return hub;
}

/** Kills the encoders that these processes have started, and gives their number. */
export function killEncoders(parents: number[]): number {
  let killed = 0;
  for (const pid of readdirSync('/proc').map(Number).filter(Number.isInteger)) {
    try {
      const parent = Number(/.*\) \S (\d+)/s.exec(readFileSync(`/proc/${pid}/stat`, 'utf8'))[1]);
      if (parents.includes(parent) && /encoders/.test(readFileSync(`/proc/${pid}/cmdline`, 'utf8')))
        killed += Number(process.kill(pid, 'SIGKILL'));
    } catch {
      // It has ended meanwhile.
    }
  }
  return killed;
}
