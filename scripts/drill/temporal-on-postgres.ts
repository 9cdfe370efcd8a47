import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '@temporalio/client';
import { packagePath } from '../../platform/package-root.ts';
import { freePort, LOOPBACK } from '../../workers/servers/ports.ts';
import { runProgram } from '../../workers/servers/programs.ts';
import { supervise } from '../../workers/servers/supervisor.ts';

const SCHEMAS = { temporal: 'temporal', temporal_visibility: 'visibility' };

async function configOf(postgres, dynamicConfig: string) {
  const store = (databaseName: string) => ({
    sql: {
      ...{ pluginName: 'postgres12', databaseName, connectAddr: postgres.address, connectProtocol: 'tcp' },
      ...{ user: 'nightloom', password: 'unused', maxConns: 10, maxIdleConns: 10 },
    },
  });
  const services: any = {};
  // Temporal keeps a membership port in a 16-bit signed column, which no ephemeral port fits.
  for (const [index, name] of ['frontend', 'history', 'matching', 'worker'].entries()) {
    const [grpcPort, membershipPort] = [await freePort(17_233 + index), await freePort(16_933 + index)];
    services[name] = { rpc: { grpcPort, membershipPort, bindOnLocalHost: true } };
  }
  const rpcAddress = `${LOOPBACK}:${services.frontend.rpc.grpcPort}`;
  return {
    log: { stdout: true, level: 'warn' },
    persistence: {
      ...{ defaultStore: 'main', visibilityStore: 'visibility', numHistoryShards: 4 },
      datastores: { main: store('temporal'), visibility: store('temporal_visibility') },
    },
    global: { membership: { maxJoinDuration: '30s', broadcastAddress: LOOPBACK } },
    services,
    clusterMetadata: {
      ...{ failoverVersionIncrement: 10, masterClusterName: 'active', currentClusterName: 'active' },
      clusterInformation: { active: { enabled: true, initialFailoverVersion: 1, rpcName: 'frontend', rpcAddress } },
    },
    dynamicConfigClient: { filepath: dynamicConfig, pollInterval: '60s' },
  };
}

/** Gives the way to start Temporal's own server. As in docker-compose.yml, it shares Postgres with Nightloom. */
export async function temporalOnPostgres(bin: string, home: string, postgres) {
  const options = { cwd: home, env: { TEMPORAL_VERSION_CHECK_DISABLED: '1' } };
  const reach = ['--plugin', 'postgres12', '--endpoint', LOOPBACK, '--port', `${postgres.port}`, '--user', 'nightloom'];
  for (const [database, schema] of Object.entries(SCHEMAS)) {
    const tool = (...args) =>
      runProgram(join(bin, 'temporal-sql-tool'), [...reach, '--database', database, ...args], options);
    await tool('create');
    await tool('setup-schema', '--version', '0.0');
    await tool('update-schema', '--schema-name', `postgresql/v12/${schema}`);
  }

  const config = await configOf(postgres, packagePath('deploy/temporal/dynamic-config.yaml'));
  const file = join(home, 'temporal.yaml');
  await writeFile(file, JSON.stringify(config));
  const address = config.clusterMetadata.clusterInformation.active.rpcAddress;
  const launch = {
    command: join(bin, 'temporal-server'),
    args: ['--config-file', file, '--allow-no-auth', 'start'],
    options,
    isReady: () =>
      Connection.connect({ address, connectTimeout: '1s' }).then(
        (connection) => connection.close().then(() => true),
        () => false,
      ),
  };
  // It ends at once if it is started while Postgres is away.
  const start = (triesLeft = 60) =>
    supervise({ home, name: 'Temporal', say() {} }, launch).then(
      (server) => Object.assign(server, { address }),
      (error) => (triesLeft > 0 ? sleep(500).then(() => start(triesLeft - 1)) : Promise.reject(error)),
    );
  return start;
}
