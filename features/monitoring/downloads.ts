import { listDownloads } from '../../models/downloads.ts';
import type { Settings } from '../../platform/settings.ts';

export interface Download {
  name: string;
  done_bytes: number;
  total_bytes: number;
}

export async function readDownloads(settings: Settings): Promise<Download[]> {
  const downloads = await listDownloads(settings);
  return downloads.map(({ label, doneBytes, totalBytes }) => ({
    name: label,
    done_bytes: doneBytes,
    total_bytes: totalBytes,
  }));
}
