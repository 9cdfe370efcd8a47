import type { Settings } from '../../platform/settings.ts';
import type { Lifetime } from '../../platform/system/lifetime.ts';
import { say } from '../../platform/system/terminal.ts';
import type { Servers } from '../wiring.ts';
import { startPostgres } from './postgres.ts';
import { startTemporal } from './temporal.ts';

export interface StartedServers extends Servers {
  temporal: Servers['temporal'] & { address: string };
  temporalUiUrl: string | undefined;
}

/** Starts those servers that the settings do not give. */
export async function startServers(settings: Settings, lifetime: Lifetime): Promise<StartedServers> {
  const { home, databaseUrl, temporalAddress, temporalNamespace: namespace } = settings;
  const kept = <Server extends { stop(): Promise<void> }>(server: Server) => {
    lifetime.defer(server.stop);
    return server;
  };
  const starts = [
    databaseUrl ? { url: databaseUrl } : startPostgres({ home, say }).then(kept),
    temporalAddress
      ? { address: temporalAddress, uiUrl: undefined, key: undefined, events: undefined }
      : startTemporal({ home, namespace, say }).then(kept),
  ] as const;
  // If one fails, the other must have started before it can be stopped.
  await Promise.allSettled(starts);
  const [{ url }, { address, uiUrl, key, events }] = await Promise.all(starts);
  return {
    databaseUrl: url,
    temporal: { address, namespace, embedded: !temporalAddress, key, events },
    temporalUiUrl: uiUrl,
  };
}
