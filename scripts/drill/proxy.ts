import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** Passes a loopback port on to wherever `target` says that the server is now. While it stalls, no byte passes. */
export async function startProxy(target) {
  const sockets = new Set<Socket>();
  let held: (() => void)[] | undefined;
  const pass = (act: () => void) => (held ? held.push(act) : act());

  function join(from: Socket, to: Socket) {
    sockets.add(from);
    from.on('data', (bytes) => pass(() => to.write(bytes)));
    from.on('error', () => {});
    from.on('close', () => {
      sockets.delete(from);
      pass(() => to.destroySoon());
    });
  }

  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ ...target(), noDelay: true });
    join(client, upstream);
    join(upstream, client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };

  return {
    port,
    address: `127.0.0.1:${port}`,
    stall() {
      held ??= [];
    },
    holds: () => Boolean(held?.length),
    /** Delivers what it held, or loses that and breaks every connection. Gives how much it held. */
    resume({ lose = false } = {}) {
      const acts = held ?? [];
      held = undefined;
      if (lose) cut();
      else for (const act of acts) act();
      return acts.length;
    },
    close() {
      server.close();
      cut();
    },
  };
}
