import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Settings } from '../platform/settings.ts';
import { privateFolder, readRecord, writeWhole } from '../platform/system/private-files.ts';
import { isAlive, ownMark, processMark } from '../platform/system/processes.ts';

const shortfall = z.object({
  models: z.array(z.string()),
  /** `offered` waits for a person to ask, and `missing` for something that asking cannot mend. */
  state: z.enum(['offered', 'fetching', 'missing']),
  notice: z.string(),
});
const supply = z.object({ ownUrl: z.string().optional(), shortfall: shortfall.optional() });
const record = supply.extend({ by: processMark });

export type Shortfall = z.infer<typeof shortfall>;
/** What the home's service tells other processes: where its own model server is, and which models it still lacks. */
export type Supply = z.infer<typeof supply>;

const pathOf = ({ home }: Settings) => join(home, 'run', 'models.json');

/** Empty once the service is gone, so that no note is sent to a port that something else may have taken. */
export async function readSupply(settings: Settings): Promise<Supply> {
  const found = await readRecord(pathOf(settings), record).catch(() => undefined);
  return found && isAlive(found.by) ? found : {};
}

export async function publishSupply(settings: Settings, now: Supply): Promise<void> {
  if (!now.ownUrl && !now.shortfall) return rm(pathOf(settings), { force: true });
  await privateFolder(join(settings.home, 'run'));
  await writeWhole(pathOf(settings), JSON.stringify({ ...now, by: ownMark() }));
}
