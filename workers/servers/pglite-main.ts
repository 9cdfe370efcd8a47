import { existsSync, fsyncSync } from 'node:fs';
import { readdir, rename, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { type Extension, PGlite } from '@electric-sql/pglite';
import { vector } from '@electric-sql/pglite-pgvector';
import { syncPath } from '../../platform/system/private-files.ts';
import { shareBackend } from './pglite-sessions.ts';

const [data, socket] = process.argv.slice(2);
if (!data || !socket) throw new Error('Usage: pglite-main DATA_FOLDER SOCKET_PATH');
process.umask(0o077);

interface Emscripten {
  NODEFS: { stream_ops: { fsync?(stream: { nfd: number }): void }; tryFSOperation(work: () => void): void };
}

/** Emscripten's bridge to Node's files has no fsync, and tells Postgres that each one succeeded. */
function addFsync({ NODEFS }: Emscripten): void {
  NODEFS.stream_ops.fsync = ({ nfd }) => NODEFS.tryFSOperation(() => fsyncSync(nfd));
}

const fsync: Extension = {
  name: 'fsync',
  setup: async (_, options) => ({ emscriptenOpts: { ...options, preRun: [...options.preRun, addFsync] } }),
};

/** -F turns fsync off. Emscripten's fdatasync does nothing and has no hook, so the write-ahead log must not use it. */
const startParams = [...PGlite.defaultStartParams.filter((param) => param !== '-F'), '-c', 'wal_sync_method=fsync'];

const open = (dataDir: string) => PGlite.create({ dataDir, startParams, extensions: { vector, fsync } });

if (!existsSync(data)) {
  const draft = `${data}.new`;
  await rm(draft, { recursive: true, force: true });
  await (await open(draft)).close();
  // A new database is unpacked from an archive, so Postgres has synced none of it.
  for (const name of ['', ...(await readdir(draft, { recursive: true }))]) await syncPath(join(draft, name));
  await rename(draft, data);
}
await syncPath(dirname(data));

const db = await open(data);
const backend = shareBackend(db);
const server = createServer(backend.accept);
server.listen(socket, () => console.log('PGlite is ready to accept connections'));

for (const name of ['SIGINT', 'SIGTERM']) {
  process.once(name, async () => {
    server.close();
    await backend.close();
    console.log('PGlite is shut down');
    process.exit();
  });
}
