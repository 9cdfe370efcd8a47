import type { EventEmitter } from 'node:events';
import { Client, Connection, isGrpcServiceError } from '@temporalio/client';
import { loadClientConnectConfig } from '@temporalio/envconfig';
import { messageOf, Problem } from '../platform/problem.ts';
import { SECOND } from '../workflows/rules/duration.ts';
import { sealedPayloads } from './servers/temporal-seal.ts';

const START_IT = 'Start Nightloom with `npm start` or `nightloom up`.';
const DEADLINE_MS = 5 * SECOND;
const PING_DEADLINE_MS = 12 * SECOND;
/** gRPC's codes for cancelled, unknown, deadline exceeded, resource exhausted, aborted, internal and unavailable. */
const OUTAGE_CODES = [1, 2, 4, 8, 10, 13, 14];
/** gRPC's own backoff grows to two minutes, which would outlast a restart of the server. */
const RECONNECT = { 'grpc.initial_reconnect_backoff_ms': 200, 'grpc.max_reconnect_backoff_ms': 2 * SECOND };

export interface TemporalTarget {
  /** Null for an embedded server that is not running. */
  address: string | null;
  namespace: string;
  /** An embedded server takes none of the operator's TLS and API key settings. */
  embedded: boolean;
  /** Seals names and payloads, for an embedded server. */
  key?: string | undefined;
  /** Emits `emptied` when a server that this process runs has come back without its data. */
  events?: EventEmitter | undefined;
}

export function connectionOptions({ address, embedded }: TemporalTarget) {
  if (address === null) throw new Problem('unavailable', `Temporal is not running. ${START_IT}`);
  if (embedded) return { address };
  try {
    return { ...loadClientConnectConfig().connectionOptions, address };
  } catch (cause) {
    throw new Problem('usage', `Temporal's TLS or API key settings cannot be used: ${messageOf(cause)}`, { cause });
  }
}

function isOutage(error: unknown): boolean {
  if (isGrpcServiceError(error)) return OUTAGE_CODES.includes(error.code);
  return error instanceof Error && isOutage(error.cause);
}

/** On a connection of its own, without the SDK's retries: a refusal is known at once, so an answer can be waited for. */
async function ping(target: TemporalTarget): Promise<boolean> {
  const connection = Connection.lazy({ ...connectionOptions(target), interceptors: [] });
  try {
    await connection.withDeadline(Date.now() + PING_DEADLINE_MS, () =>
      connection.workflowService.describeNamespace({ namespace: target.namespace }),
    );
    return true;
  } finally {
    await connection.close();
    connection.callContextStorage.disable();
  }
}

export interface Temporal {
  target: TemporalTarget;
  /** Gives up after a few seconds, with a `Problem` of the kind `unavailable`. */
  call<T>(work: (client: Client) => Promise<T>): Promise<T>;
  ping(): Promise<boolean>;
  close(): Promise<void>;
}

/** It connects when it is first used, so that whatever needs only Postgres works while Temporal is down. */
export function temporalClient(target: TemporalTarget): Temporal {
  let connection: Connection | undefined;
  let client: Client | undefined;
  const calls = new Set<Promise<unknown>>();
  return {
    target,
    ping: () => ping(target).catch(() => false),
    async call(work) {
      connection ??= Connection.lazy({ ...connectionOptions(target), channelArgs: RECONNECT });
      client ??= new Client({ connection, namespace: target.namespace, dataConverter: sealedPayloads(target.key) });
      const call = client.withDeadline(Date.now() + DEADLINE_MS, work.bind(null, client));
      calls.add(call);
      try {
        return await call;
      } catch (cause) {
        if (!isOutage(cause)) throw cause;
        const advice = target.embedded ? START_IT : 'Check TEMPORAL_ADDRESS, and that it is running.';
        throw new Problem('unavailable', `Temporal does not answer at ${target.address}. ${advice}`, { cause });
      } finally {
        calls.delete(call);
      }
    },
    async close() {
      // The SDK retries from a timer, which throws out of reach if the channel has been closed meanwhile.
      const closed = Promise.allSettled(calls).then(async () => {
        await connection?.close();
        // Left on, it would go on slowing every promise in the process.
        connection?.callContextStorage.disable();
      });
      if (calls.size === 0) await closed;
    },
  };
}
