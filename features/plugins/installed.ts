import { createHash } from 'node:crypto';
import { basename, join, resolve } from 'node:path';
import { packagePath } from '../../platform/package-root.ts';
import { decodeText } from '../../platform/text/decode-text.ts';
import { readBounded, reasonOf } from '../vaults/index.ts';
import { MANIFEST_FILE, type Reading, readManifest } from './manifest.ts';

const SHIPPED = ['bookmarks', 'git'];
const MAX_MANIFEST_BYTES = 64 * 1024;

export type Installed = Reading & {
  id: string;
  folder: string;
  /** Changes when the manifest does. */
  version: string;
};

/** For an entry of `NIGHTLOOM_PLUGINS`. */
export function pluginFolder(name: string): string {
  return SHIPPED.includes(name) ? packagePath('plugins', name) : resolve(name);
}

async function readFolder(folder: string): Promise<Reading> {
  try {
    const { bytes } = await readBounded(join(folder, MANIFEST_FILE), MAX_MANIFEST_BYTES, 'follow');
    if (!bytes) throw new Error('over 64 KB');
    return readManifest(decodeText(bytes).text, basename(folder));
  } catch (error) {
    return { error: `Its ${MANIFEST_FILE} cannot be read (${reasonOf(error)}).` };
  }
}

/** Manifests are read afresh each time, so a mended one needs no restart. It never throws. */
export function readInstalled(folders: string[]): Promise<Installed[]> {
  const byId = new Map(folders.map((folder) => [basename(folder), folder]));
  return Promise.all(
    [...byId].map(async ([id, folder]) => {
      const twin = folders.some((other) => other !== folder && basename(other) === id);
      const reading = twin ? { error: 'NIGHTLOOM_PLUGINS has two folders of this name.' } : await readFolder(folder);
      return { ...reading, id, folder, version: createHash('md5').update(JSON.stringify(reading)).digest('hex') };
    }),
  );
}

export async function findInstalled(folders: string[], id: string): Promise<Installed | undefined> {
  const [found] = await readInstalled(folders.filter((folder) => basename(folder) === id));
  return found;
}
