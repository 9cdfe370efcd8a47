import type { Socket } from 'node:net';
import type { PGlite } from '@electric-sql/pglite';

const PROTOCOL_3 = 3;
const ENCRYPTION_REQUESTS = [80877103, 80877104];
const TERMINATE = 'X'.charCodeAt(0);
const SYNC = Buffer.from('S\0\0\0\x04', 'latin1');
const ROLLBACK = Buffer.from('Q\0\0\0\x0dROLLBACK\0', 'latin1');
const READY_AND_IDLE = Buffer.from('Z\0\0\0\x05I', 'latin1');
/** Query and Sync: the messages that the server answers with its transaction status. */
const ENDS_EXCHANGE = [...Buffer.from('QS')];
/** The same as a transaction's own limit, which PGlite has no timers to enforce. */
const STALL_TIMEOUT_MS = 90_000;

/** The client's messages, each whole. Those up to the start-up message have no type byte. */
async function* messagesOf(socket: Socket): AsyncGenerator<{ bytes: Buffer; startup: boolean }> {
  let chunks: Buffer[] = [];
  let size = 0;
  let startup = true;
  let needed = 5;
  for await (const chunk of socket) {
    chunks.push(chunk);
    size += chunk.length;
    while (size >= needed) {
      const buffer = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
      chunks = [buffer];
      needed = startup ? buffer.readInt32BE(0) : 1 + buffer.readInt32BE(1);
      if (needed < (startup ? 8 : 5)) return;
      if (size < needed) break;
      const bytes = buffer.subarray(0, needed);
      chunks = [buffer.subarray(needed)];
      size -= needed;
      needed = 5;
      if (startup && ENCRYPTION_REQUESTS.includes(bytes.readInt32BE(4))) {
        socket.write('N');
        continue;
      }
      if (startup ? bytes.readInt16BE(4) !== PROTOCOL_3 : bytes[0] === TERMINATE) return;
      yield { bytes, startup };
      startup = false;
    }
  }
}

/**
 * Lets many connections use PGlite's one backend, as a pooler in transaction mode does: a connection keeps the backend
 * from its first message until the backend reports that it is idle. Taking turns message by message would let one
 * client bind its values to another's statement.
 */
export function shareBackend(db: PGlite): { accept(socket: Socket): void; close(): Promise<void> } {
  let queue = Promise.resolve();
  let closing = false;
  const sockets = new Set<Socket>();

  async function takeTurn(): Promise<() => void> {
    const before = queue;
    let release = () => {};
    queue = new Promise((resolve) => {
      release = resolve;
    });
    await before;
    return release;
  }

  async function exchange(message: Buffer): Promise<Buffer> {
    const answer: Buffer[] = [];
    const onRawData = (bytes: Uint8Array) => answer.push(Buffer.from(bytes));
    try {
      await db.runExclusive(() => db.execProtocolRawStream(message, { onRawData }));
    } catch (error) {
      // The backend's state is unknown now. The supervisor starts a new one, which recovers from the log.
      console.error(`PGlite failed with ${error instanceof Error ? error.name : 'an unknown error'}`);
      process.exit(1);
    }
    return Buffer.concat(answer);
  }

  async function serve(socket: Socket): Promise<void> {
    let release: (() => void) | undefined;
    try {
      for await (const { bytes, startup } of messagesOf(socket)) {
        release ??= await takeTurn();
        if (socket.destroyed) return;
        const answer = await exchange(bytes);
        socket.write(answer);
        const ends = startup || ENDS_EXCHANGE.includes(bytes[0] ?? 0);
        const idle = ends && answer.subarray(-READY_AND_IDLE.length).equals(READY_AND_IDLE);
        socket.setTimeout(idle ? 0 : STALL_TIMEOUT_MS);
        if (idle) {
          release();
          release = undefined;
        }
      }
    } finally {
      if (release) {
        // The first rollback undoes a half-sent exchange, which Sync would commit. After an error only the second is heard.
        for (const message of [ROLLBACK, SYNC, ROLLBACK]) await exchange(message);
        release();
      }
    }
  }

  return {
    accept(socket) {
      if (closing) return void socket.destroy();
      sockets.add(socket);
      socket.on('error', () => {}).on('timeout', () => socket.destroy());
      serve(socket)
        .catch(() => {})
        .finally(() => sockets.delete(socket.destroy()));
    },
    /** Rolls back what is open. PGlite's `close` takes its own lock, so it must not run inside `runExclusive`. */
    async close() {
      closing = true;
      for (const socket of sockets) socket.destroy();
      await takeTurn();
      await db.close();
    },
  };
}
