import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@modelcontextprotocol/client';
import { messageOf } from '../../platform/problem.ts';
import { within } from '../../platform/time/deadline.ts';
import { SECOND } from '../../workflows/rules/duration.ts';
import { ensureService } from '../cli/background.ts';
import { createClient } from '../client/client.ts';
import { operatorToken, type ServiceInfo } from '../home.ts';
import { IDENTITY, isRepeatable, type ToolCaller, toolFailure } from './server.ts';

/** Most clients give a call up after a minute, and could then not say why. */
const START_WAIT_MS = 45 * SECOND;
/** A killed service drops its connections a moment before its process is gone. */
const RETRY_PAUSE_MS = 500;

async function connect(home: string, user: string, { apiUrl: url, env }: ServiceInfo): Promise<Client> {
  const { Client, StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
  const token = env.NIGHTLOOM_TOKEN?.trim() || (await operatorToken(home));
  await createClient({ url, token }).put('/v1/users/{user}', { params: { user } });
  const client = new Client(IDENTITY);
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  const endpoint = new URL(`/v1/users/${encodeURIComponent(user)}/mcp`, url);
  await client.connect(new StreamableHTTPClientTransport(endpoint, { requestInit }));
  return client;
}

/** The service's reason, if it turned the request down. It would do so again. */
async function refusalIn(error: unknown): Promise<string | undefined> {
  const { SdkHttpError } = await import('@modelcontextprotocol/client');
  if (!(error instanceof SdkHttpError) || error.status < 400 || error.status >= 500) return undefined;
  try {
    return JSON.parse(String(error.data.text)).detail ?? error.message;
  } catch {
    return error.message;
  }
}

/** Hands calls to the home's service, which is looked for anew at each: it may have been stopped or replaced. */
export function linkToService(home: string, user: string): { attach(): Promise<unknown>; call: ToolCaller } {
  let current: { pid: number; client: Client } | undefined;
  let attaching: Promise<Client> | undefined;

  async function find(): Promise<Client> {
    const service = await ensureService(home);
    if (current?.pid !== service.pid) {
      await current?.client.close();
      current = { pid: service.pid, client: await connect(home, user, service) };
    }
    return current.client;
  }

  function attach(): Promise<Client> {
    attaching ??= find().finally(() => {
      attaching = undefined;
    });
    return attaching;
  }

  return {
    attach,
    async call(tool, input, signal) {
      for (let tries = isRepeatable(tool) ? 2 : 1; ; tries--, await sleep(RETRY_PAUSE_MS)) {
        const client = await within(START_WAIT_MS, attach().catch(messageOf)).catch(
          () => `Nightloom is still starting in ${home}, or another command holds that folder. Try again in a minute.`,
        );
        if (typeof client === 'string') return toolFailure(`Nothing was done. ${client}`);
        try {
          return await client.request(
            { method: 'tools/call', params: { name: tool.name, arguments: input } },
            { signal },
          );
        } catch (error) {
          const refusal = await refusalIn(error);
          if (refusal) return toolFailure(`Nothing was done. ${refusal}`);
          if (tries > 1 && !signal.aborted) continue;
          const advice = isRepeatable(tool)
            ? 'It is safe to call again.'
            : 'Look whether it was done before you retry.';
          return toolFailure(`Nightloom gave no answer (${messageOf(error)}). ${advice}`);
        }
      }
    },
  };
}
