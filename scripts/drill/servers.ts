import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { openDatabase, raw } from '../../platform/db/database.ts';
import { startPostgres } from '../../workers/servers/postgres.ts';
import { SOCKET_NAME } from '../../workers/servers/postgres-socket.ts';
import { startTemporal } from '../../workers/servers/temporal.ts';
import { startProxy } from './proxy.ts';
import { temporalOnPostgres } from './temporal-on-postgres.ts';
import { waitFor } from './waiting.ts';

/** The drill works in the first. The second is for the graphs that are built from scratch. */
export const [DRILL, SCRATCH] = ['drill', 'scratch'];

/** A server that stays away for as long as the drill says. Its own supervisor's waits would grow with every kill. */
async function killable(start, defer) {
  let starting = start();
  let stopped = false;
  defer(async () => {
    stopped = true;
    await (await starting).stop();
  });
  const server = {
    current: await starting,
    async kill(meanwhile: () => Promise<unknown>) {
      process.kill(server.current.pid, 'SIGKILL');
      await server.current.stop();
      await meanwhile();
      if (stopped) return;
      starting = start();
      server.current = await starting;
    },
  };
  return server;
}

export const databaseUrl = ({ address }, name: string) => `postgresql://nightloom@${address}/${name}?sslmode=disable`;

export async function startServers({ defer, temporalBin }, disk: string) {
  // A killed process loses nothing that it has handed to the kernel, so fsync would only cost time.
  const options = { home: join(disk, 'servers'), say() {}, disposable: true };
  const startingPostgres = killable(() => startPostgres({ ...options, engine: 'postgres' }), defer);
  const startingTemporal = temporalBin
    ? undefined
    : killable(() => startTemporal({ ...options, namespace: DRILL }), defer);
  await Promise.allSettled([startingPostgres, startingTemporal]);

  async function proxyTo(target) {
    const proxy = await startProxy(target);
    defer(proxy.close);
    return proxy;
  }
  const postgres = await startingPostgres;
  const toPostgres = () =>
    proxyTo(() => ({ path: join(new URL(postgres.current.url).searchParams.get('host'), SOCKET_NAME) }));
  const ownPostgres = await toPostgres();
  const temporal = await (startingTemporal ??
    killable(await temporalOnPostgres(temporalBin, options.home, ownPostgres), defer));
  const toTemporal = () => proxyTo(() => ({ host: '127.0.0.1', port: Number(temporal.current.address.split(':')[1]) }));
  const ownTemporal = await toTemporal();

  const channelArgs = { 'grpc.initial_reconnect_backoff_ms': 200, 'grpc.max_reconnect_backoff_ms': 500 };
  const connection = await Connection.connect({ address: ownTemporal.address, channelArgs });
  const { workflowService } = connection;
  async function addNamespace(namespace: string) {
    await workflowService.registerNamespace({
      namespace,
      workflowExecutionRetentionPeriod: { seconds: 86_400 as any },
    });
    const probe = { namespace, taskQueue: { name: 'probe' }, taskQueueType: 1 };
    await waitFor(() => workflowService.describeTaskQueue(probe), 60_000);
  }
  if (temporalBin) await addNamespace(DRILL);

  const admin = openDatabase(postgres.current.url, 1);
  defer(admin.close);
  async function newDatabase(name: string) {
    await admin.run(raw(`CREATE DATABASE ${name}`));
    const db = openDatabase(databaseUrl(ownPostgres, name));
    defer(db.close);
    return db;
  }

  return {
    ...{ postgres, temporal, toPostgres, toTemporal, newDatabase, addNamespace },
    home: options.home,
    logs: join(options.home, 'logs'),
    client: new Client({ connection, namespace: DRILL }),
  };
}
