import { createHash } from 'node:crypto';
import { lstat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { z } from 'zod';
import type { Conventions } from '../../../platform/markdown/conventions.ts';
import { decodeText } from '../../../platform/text/decode-text.ts';
import type { FileProblem } from '../sync/changes.ts';
import { type Apps, conventionsOf, DailyNotes, isBackup, PeriodicNotes, readLogseqConfig } from './apps.ts';
import { isMissing, readBounded, reasonOf } from './files.ts';
import { matcherOf, withinFolder } from './patterns.ts';

const IGNORE = '.nightloomignore';
const INDEX_ONLY = '.nightloom-index-only';
const OBSIDIAN = '.obsidian/app.json';
const TEMPLATES = '.obsidian/templates.json';
const TEMPLATER = '.obsidian/plugins/templater-obsidian/data.json';
const DAILY_NOTES = '.obsidian/daily-notes.json';
const PERIODIC_NOTES = '.obsidian/plugins/periodic-notes/data.json';
const LOGSEQ = 'logseq/config.edn';
export const RULE_FILES = [IGNORE, INDEX_ONLY, OBSIDIAN, TEMPLATES, TEMPLATER, DAILY_NOTES, PERIODIC_NOTES, LOGSEQ];

const MAX_RULE_FILE_BYTES = 1024 * 1024;
const ObsidianSettings = z.object({ userIgnoreFilters: z.array(z.string()).nullish() });
const TemplatesSettings = z.object({ folder: z.string().nullish() });
const TemplaterSettings = z.object({ templates_folder: z.string().nullish() });

export interface VaultRules {
  /** Changes when the rules do, and not with Obsidian's other settings. */
  hash: string;
  /** Rule files that exist and cannot be read. While there is one, the rules are known only in part. */
  broken: FileProblem[];
  warnings: FileProblem[];
  excludes(key: string, kind: 'file' | 'folder'): boolean;
  indexOnly: string[];
  conventionsOf(key: string): Conventions | null;
}

async function readText(path: string): Promise<string | undefined> {
  try {
    await lstat(path);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
  const { bytes } = await readBounded(path, MAX_RULE_FILE_BYTES, 'follow');
  if (!bytes) throw new Error('over 1 MB');
  return decodeText(bytes).text;
}

function parseSettings<T>(schema: z.ZodType<T>, text: string): T {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new Error('not the JSON that Obsidian writes');
  }
}

export async function readRules(folder: string): Promise<VaultRules> {
  const broken: FileProblem[] = [];
  const warnings: FileProblem[] = [];
  async function read<T>(path: string, parse: (text: string) => T, faults = broken): Promise<T | undefined> {
    try {
      const text = await readText(join(folder, path));
      return text === undefined ? undefined : parse(text);
    } catch (error) {
      faults.push({ path, message: `It cannot be read (${reasonOf(error)}).`, refused: faults === broken });
      return undefined;
    }
  }

  const patternsIn = async (path: string) => withinFolder(folder, (await read(path, (text) => text.split('\n'))) ?? []);

  const ignored = await patternsIn(IGNORE);
  const indexOnly = await patternsIn(INDEX_ONLY);
  const filters = (await read(OBSIDIAN, (text) => parseSettings(ObsidianSettings, text).userIgnoreFilters)) ?? [];
  const templates = [
    await read(TEMPLATES, (text) => parseSettings(TemplatesSettings, text).folder),
    await read(TEMPLATER, (text) => parseSettings(TemplaterSettings, text).templates_folder),
  ].map((name) => posix.join('/', name?.trim() ?? '', '/').slice(1));

  // These leave nothing out, so one that cannot be read holds nothing up.
  const dailyNotes = [
    await read(PERIODIC_NOTES, (text) => parseSettings(PeriodicNotes, text).daily, warnings),
    await read(DAILY_NOTES, (text) => parseSettings(DailyNotes, text), warnings),
  ].flatMap((settings) => settings ?? []);
  const apps: Apps = {
    obsidian: await lstat(join(folder, '.obsidian')).then(
      () => ({ dailyNotes }),
      () => undefined,
    ),
    logseq: await read(LOGSEQ, readLogseqConfig, warnings),
  };

  // As in Obsidian, a filter is a regular expression between slashes, or else the start of a path.
  const prefixes: string[] = [];
  const expressions: RegExp[] = [];
  for (const filter of [...filters, ...templates].map((text) => text.trim().normalize('NFC'))) {
    try {
      if (/^\/.+\/$/.test(filter)) expressions.push(new RegExp(filter.slice(1, -1), 'i'));
      else if (filter) prefixes.push(filter.toLowerCase());
    } catch {
      const message = `The filter ${JSON.stringify(filter)} is no regular expression, and excludes nothing.`;
      warnings.push({ path: OBSIDIAN, message, refused: false });
    }
  }

  const isIgnored = matcherOf(['node_modules/', ...ignored]).covers;
  return {
    hash: createHash('md5')
      .update(JSON.stringify([ignored, indexOnly, filters, templates, broken, apps]))
      .digest('hex'),
    broken,
    warnings,
    indexOnly,
    conventionsOf: (key) => conventionsOf(apps, key),
    excludes(key, kind) {
      const path = kind === 'folder' ? `${key}/` : key;
      return (
        /(^|\/)\./.test(key) ||
        isBackup(path) ||
        prefixes.some((prefix) => path.toLowerCase().startsWith(prefix)) ||
        (kind === 'file' && expressions.some((expression) => expression.test(key))) ||
        isIgnored(path)
      );
    },
  };
}
