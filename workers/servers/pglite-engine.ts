import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { packagePath } from '../../platform/package-root.ts';
import { privateFolder } from '../../platform/system/private-files.ts';
import type { Engine } from './postgres-cluster.ts';
import { claimSocketFolder, SOCKET_NAME, socketFolder, socketUrl } from './postgres-socket.ts';

/** PGlite blocks its thread while it works, so it gets a process of its own. */
export async function pgliteEngine(home: string): Promise<Engine> {
  const sockets = await socketFolder(await privateFolder(join(home, 'run')));
  const socket = join(sockets.path, SOCKET_NAME);
  return {
    url: socketUrl(sockets.path, 'postgres'),
    launch: {
      command: process.execPath,
      // Always the built file, since Node 20 runs no TypeScript.
      args: [packagePath('dist/workers/servers/pglite-main.js'), join(home, 'pglite'), socket],
      options: { cwd: home, env: { TZ: 'UTC' } },
      async prepare() {
        await claimSocketFolder(sockets.path);
        await rm(socket, { force: true });
      },
      isReady: (output) => output.includes('ready to accept connections'),
    },
    tidy: () => rm(sockets.borrowed ? sockets.path : socket, { recursive: true, force: true }),
  };
}
