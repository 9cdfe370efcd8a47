import { join } from 'node:path';
import { startTemporal } from '../../workers/servers/temporal.ts';

const NAMESPACES_PER_SERVER = 20;

/** A server spends CPU on every namespace that it has ever had, so each serves a number of tests and then retires. */
export function temporalPool(home: string) {
  const servers = [];
  const stop = (entry) => (entry.stopped ??= entry.started.then((server) => server.stop()));

  return {
    async borrow() {
      if ((servers.at(-1)?.lent ?? NAMESPACES_PER_SERVER) === NAMESPACES_PER_SERVER) {
        const options = { home: join(home, `temporal-${servers.length}`), say: console.error, disposable: true };
        servers.push({ started: startTemporal({ ...options, namespace: 'default' }), lent: 0, returned: 0 });
      }
      const [number, entry] = [servers.length - 1, servers.at(-1)];
      entry.lent++;
      return { number, address: (await entry.started).address };
    },
    async giveBack(number) {
      if (++servers[number].returned === NAMESPACES_PER_SERVER) await stop(servers[number]);
      return {};
    },
    stop: () => Promise.allSettled(servers.map(stop)),
  };
}
