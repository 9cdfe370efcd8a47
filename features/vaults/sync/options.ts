import type { Database } from '../../../platform/db/database.ts';
import type { Extract } from '../../documents/index.ts';

export interface VaultOptions {
  db: Database;
  extract: Extract;
  folder: string;
  user: string;
  defaultZone: string;
  /** gitignore patterns. They replace the remembered ones; none keeps those, and `['']` clears them. */
  indexOnly?: string[];
  /** Accepts another folder as this vault's, or a mass deletion, and reads refused documents again. It holds for one pass. */
  force?: boolean;
  /** The service is to watch the vault from now on. */
  remember?: boolean;
  /** Reads only a vault that is still remembered, so that a dropped one, or a deleted user, does not come back. */
  rememberedOnly?: boolean;
  /** For the owner's eyes: lines name files, so they do not belong in a log. */
  say(line: string): void;
  onProgress?(done: number, total: number): void;
  /** How long a save may leave a file missing or empty. */
  settleMs?: number;
}

export interface VaultReport {
  /** This is the vault's first complete import, also when an earlier one was killed half way. */
  first: boolean;
  notes: number;
  added: number;
  changed: number;
  moved: number;
  deleted: number;
  attachments: number;
  /** Both lists hold all that stands now, not only what this pass found. */
  warnings: { path: string; message: string }[];
  refused: { path: string; message: string }[];
  /** Why nothing was deleted. */
  held: string | null;
}

export interface WatchOptions extends VaultOptions {
  rescanEveryMs: number;
  /** After every pass but the first. */
  onSynced(report: VaultReport): void;
  /** Once for each outage. Watching goes on. */
  onError(error: unknown): void;
}

export interface VaultWatch {
  first: VaultReport;
  rescan(): void;
  stop(): Promise<void>;
}
