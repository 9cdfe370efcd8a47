import { copyFile, open } from 'node:fs/promises';

const LIMIT_BYTES = 5 << 20;
const CHECK_INTERVAL_MS = 10_000;

export interface ServerLog {
  /** The server appends to the file itself, so that it never depends on this process to drain a pipe. */
  fd: number;
  /** Begins a launch, and returns a reader of what is written from now on. */
  follow(): Promise<() => Promise<string>>;
  close(): Promise<void>;
}

/** A log that moves to `<path>.1` when it passes 5 MB. */
export async function openServerLog(path: string): Promise<ServerLog> {
  const file = await open(path, 'a+', 0o600);
  let offset = 0;

  async function rotate(): Promise<void> {
    if ((await file.stat()).size <= LIMIT_BYTES) return;
    // On a full disk the copy is given up: the room matters more than the old lines.
    await copyFile(path, `${path}.1`).catch(() => {});
    await file.truncate();
    offset = 0;
  }

  const timer = setInterval(() => rotate().catch(() => {}), CHECK_INTERVAL_MS).unref();
  return {
    fd: file.fd,
    async follow() {
      await rotate();
      offset = (await file.stat()).size;
      // Through the descriptor, since the file may have been deleted or moved.
      return async () => {
        const written = Buffer.alloc(Math.max(0, (await file.stat()).size - offset));
        const { bytesRead } = await file.read({ buffer: written, position: offset });
        return written.toString('utf8', 0, bytesRead);
      };
    },
    async close() {
      clearInterval(timer);
      await file.close();
    },
  };
}
