import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client, Connection, WorkflowNotFoundError } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { z } from 'zod';
import { messageOf, Problem } from '../../platform/problem.ts';
import { privateFolder, readIfPresent, readRecord, writeWhole } from '../../platform/system/private-files.ts';
import { WORKFLOW_QUEUE } from '../../workflows/contract.ts';
import { ensureHome } from '../home.ts';
import { freePort, LOOPBACK } from './ports.ts';
import type { Say } from './programs.ts';
import { clearLeftover, type Launch, type Place, type Supervised, supervise } from './supervisor.ts';
import { temporalProgram } from './temporal-program.ts';
import { newSealKey } from './temporal-seal.ts';

/** Priority is strict only within one partition, and fairness keys are ignored unless they are turned on. */
export const DYNAMIC_CONFIG = {
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'matching.useNewMatcher': true,
  'matching.enableFairness': true,
};
/** The one shard hands out tasks 20 times a second by default, which adds up to 100 ms to every activity. */
const ONE_SHARD_CONFIG = { 'history.transferProcessorMaxPollRPS': 1000 };
const DISPOSABLE_CONFIG = {
  'system.namespaceCacheRefreshInterval': '200ms',
  // A closed workflow is deleted only after these have passed.
  'history.transferProcessorUpdateAckInterval': '1s',
  'history.visibilityProcessorUpdateAckInterval': '1s',
};
/** Memory for CPU: Go collects garbage a third as often. */
const DISPOSABLE_ENV = { GOGC: '300' };
const RETENTION = '72h';
const CONNECT_TIMEOUT = '30s';
const PORT_ATTEMPTS = 3;

const port = z.int().min(1).max(65535);
const portsRecord = z.object({ grpc: port, ui: port });
type Ports = z.infer<typeof portsRecord>;
const USUAL_PORTS: Ports = { grpc: 7233, ui: 8233 };
const ANY_PORTS: Ports = { grpc: 0, ui: 0 };

export interface TemporalOptions {
  home: string;
  namespace: string;
  say: Say;
  /** Gives up safety from power cuts for speed, and leaves the usual ports to others. */
  disposable?: boolean;
}

export interface EmbeddedTemporal extends Supervised {
  address: string;
  uiUrl: string;
  /** Seals what is sent to this server. */
  key: string;
  /** Emits `emptied` when the server has come back without its data. */
  events: EventEmitter;
}

function launchOf(program: string, folder: string, ports: Ports, options: TemporalOptions): Launch {
  const config = Object.entries({
    ...DYNAMIC_CONFIG,
    ...ONE_SHARD_CONFIG,
    ...(options.disposable && DISPOSABLE_CONFIG),
  });
  const env = { PATH: process.env.PATH, HOME: folder, TEMPORAL_VERSION_CHECK_DISABLED: '1' };
  return {
    command: program,
    args: [
      ...['server', 'start-dev', '--ip', LOOPBACK, `--port=${ports.grpc}`, `--ui-port=${ports.ui}`],
      // Relative, because the path becomes part of a URL in which ? and # would end it.
      ...['--db-filename=temporal.db', `--namespace=${options.namespace}`, '--log-level=warn'],
      ...['--sqlite-pragma=journal_mode=WAL', `--sqlite-pragma=synchronous=${options.disposable ? 'OFF' : 'FULL'}`],
      ...config.map(([name, value]) => `--dynamic-config-value=${name}=${JSON.stringify(value)}`),
    ],
    // None of the operator's own Temporal settings or profiles may reach this server.
    options: { cwd: folder, env: { ...env, ...(options.disposable && DISPOSABLE_ENV) } },
    // Its own word, since whatever answers on the port may be another server that took it first.
    isReady: (output) => /Server:\s+\S+:\d+/.test(output),
  };
}

async function setRetention({ workflowService, options: { namespace } }: Client): Promise<void> {
  const config = { workflowExecutionRetentionTtl: msToTs(RETENTION) };
  await workflowService.updateNamespace({ namespace, config }).catch((cause) => {
    const what = `Temporal could not set up the namespace ${namespace}:\n${messageOf(cause)}`;
    throw new Problem('unavailable', `${what}\nCheck TEMPORAL_NAMESPACE.`, { cause });
  });
}

/**
 * Workers take no input from before the key, so Nightloom's open workflows end, and jobs find their work again. Only
 * the histories that hold users' ids are deleted. Schedules stay, and so does all that other programs run here.
 */
async function retireUnsealed({ workflow, workflowService, options: { namespace } }: Client): Promise<void> {
  const reason = 'Nightloom has made a new key';
  const own = `TaskQueue="${WORKFLOW_QUEUE}"`;
  const namesUsers = 'WorkflowType IN ("sweep", "review", "backfill", "graphEvolve")';
  for await (const { workflowId } of workflow.list({ query: `${own} AND ExecutionStatus="Running"` })) {
    await workflow
      .getHandle(workflowId)
      .terminate(reason)
      .catch((error) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      });
  }
  const visibilityQuery = `${own} AND ${namesUsers} AND StartTime <= "${new Date().toISOString()}"`;
  const batch = { namespace, jobId: randomUUID(), reason, visibilityQuery, deletionOperation: {} };
  await workflowService.startBatchOperation(batch);
}

export async function startTemporal(options: TemporalOptions): Promise<EmbeddedTemporal> {
  const { namespace, say } = options;
  const home = await ensureHome(options.home);
  const program = await temporalProgram(say);
  const place: Place = { home, name: 'Temporal', say };
  await clearLeftover(place);

  const folder = join(home, 'temporal');
  const [portsPath, keyPath] = [join(folder, 'ports.json'), join(folder, 'key')];
  // Temporal takes any existing file for a finished database, so one from an interrupted first start must go.
  const unfinished = join(home, 'temporal.unfinished');
  const remembered = await readRecord(portsPath, portsRecord);
  const preferred = remembered ?? (options.disposable ? ANY_PORTS : USUAL_PORTS);
  let storedKey = (await readIfPresent(keyPath))?.trim();
  const key = storedKey || newSealKey();
  const events = new EventEmitter();
  let empty = false;

  async function prepare(): Promise<void> {
    if (!existsSync(join(folder, 'temporal.db'))) await writeFile(unfinished, '');
    empty = existsSync(unfinished);
    if (empty) await rm(folder, { recursive: true, force: true });
    await privateFolder(folder);
  }

  for (let attempt = 1; ; attempt++) {
    const ports = { grpc: await freePort(preferred.grpc), ui: await freePort(preferred.ui) };
    const address = `${LOOPBACK}:${ports.grpc}`;

    async function ready(): Promise<void> {
      await writeWhole(portsPath, JSON.stringify(ports));
      const connection = await Connection.connect({ address, connectTimeout: CONNECT_TIMEOUT });
      try {
        const client = new Client({ connection, namespace });
        await setRetention(client);
        if (!storedKey && !empty) await retireUnsealed(client);
      } finally {
        await connection.close();
      }
      await writeWhole(keyPath, key);
      storedKey = key;
      await rm(unfinished, { force: true });
      if (empty) events.emit('emptied');
    }

    try {
      const server = await supervise(place, { ...launchOf(program, folder, ports, options), prepare, ready });
      return Object.assign(server, { address, uiUrl: `http://${LOOPBACK}:${ports.ui}`, key, events });
    } catch (error) {
      // A port that was free a moment ago may be taken by now.
      if (attempt === PORT_ATTEMPTS || !messageOf(error).includes('address already in use')) throw error;
    }
  }
}
