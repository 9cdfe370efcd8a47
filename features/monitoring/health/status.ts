import type { Services } from '../../../activities/services.ts';
import { listVaults, type VaultStatus } from '../../vaults/index.ts';
import { listNoteWarnings, type NoteWarnings } from './health-store.ts';
import { type Health, readHealth } from './report.ts';

export interface Status extends Omit<Health, 'excused'> {
  vaults: VaultStatus[];
  note_warnings: NoteWarnings[];
}

/** The health report, and what went amiss in reading users' files, which raises no alert. */
export async function readStatus(services: Services): Promise<Status> {
  const { excused: _, ...health } = await readHealth(services);
  return { ...health, vaults: await listVaults(services.db), note_warnings: await listNoteWarnings(services.db) };
}
