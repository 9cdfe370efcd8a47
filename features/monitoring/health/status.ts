import type { Services } from '../../../activities/services.ts';
import { readSupply } from '../../../models/supply.ts';
import { listTables, type TableStatus } from '../../tables/index.ts';
import { listVaults, type VaultStatus } from '../../vaults/index.ts';
import { type Download, readDownloads } from '../downloads.ts';
import { listNoteWarnings, type NoteWarnings } from './health-store.ts';
import { type Health, readHealth } from './report.ts';

export interface Status extends Omit<Health, 'excused'> {
  vaults: VaultStatus[];
  tables: TableStatus[];
  note_warnings: NoteWarnings[];
  downloads: Download[];
  /** What is being done about a chat model that is missing, or could be. */
  model_notice: string | null;
}

/** The health report, and what went amiss in reading users' files, which raises no alert. */
export async function readStatus(services: Services): Promise<Status> {
  const { excused: _, ...health } = await readHealth(services);
  return {
    ...health,
    vaults: await listVaults(services.db),
    tables: await listTables(services.db),
    note_warnings: await listNoteWarnings(services.db),
    downloads: await readDownloads(services.settings),
    model_notice: (await readSupply(services.settings)).shortfall?.notice ?? null,
  };
}
