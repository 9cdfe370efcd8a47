import { posix } from 'node:path';
import moment from 'moment';
import { z } from 'zod';
import type { Conventions } from '../../../platform/markdown/conventions.ts';
import { clip, MAX_NAME_BYTES } from '../../../platform/markdown/limits.ts';
import { fileStem } from '../../../platform/markdown/link-names.ts';
import { percentDecoded } from '../../../platform/markdown/links.ts';
import { dayInName } from '../../../platform/time/named-date.ts';

/** How the paths of daily notes are made, in the tokens of Moment.js, which Obsidian uses. */
export const DailyNotes = z.object({ format: z.string().max(200).nullish() });
export const PeriodicNotes = z.object({ daily: DailyNotes.nullish() });
type DailyNotes = z.infer<typeof DailyNotes>;

/** What the apps that have opened a vault left in it. */
export interface Apps {
  obsidian: { dailyNotes: DailyNotes[] } | undefined;
  logseq: { journals: DailyNotes & { folder: string }; titleFormat: string; legacyNames: boolean } | undefined;
}

/** Logseq's earlier versions of pages. */
export const isBackup = (path: string) => /(?:^|\/)logseq\/(?:bak|version-files)\//.test(path);

const MOMENT_TOKENS: Record<string, string> = { yyyy: 'YYYY', yy: 'YY', do: 'Do', dd: 'DD', d: 'D', EEEE: 'dddd' };

/** Logseq has the tokens of date-fns. */
function forMoment(format: string): string {
  return format.replace(/'([^']*)'|y+|do|d+|E+/g, (token, quoted?: string) =>
    quoted === undefined ? (MOMENT_TOKENS[token] ?? (token.startsWith('E') ? 'ddd' : 'YYYY')) : `[${quoted}]`,
  );
}

/** Only plain settings are wanted of `logseq/config.edn`, in which most lines are comments. */
export function readLogseqConfig(text: string): NonNullable<Apps['logseq']> {
  const tokens = (text.match(/"(?:[^"\\]|\\.)*"|;.*|[^\s,;"{}[\]()]+/g) ?? []).filter(
    (token) => !token.startsWith(';'),
  );
  const setting = (name: string) =>
    tokens.includes(name) ? tokens[tokens.indexOf(name) + 1]?.replace(/^"|"$/g, '').slice(0, 200) : undefined;
  return {
    journals: {
      folder: setting(':journals-directory') || 'journals',
      format: forMoment(setting(':journal/file-name-format') || 'yyyy_MM_dd'),
    },
    titleFormat: forMoment(setting(':journal/page-title-format') || setting(':date-formatter') || 'MMM do, yyyy'),
    legacyNames: setting(':file/name-format') !== ':triple-lowbar',
  };
}

/** Moment fills what a format lacks from today, so one without a year and a day reads nothing. */
function dayBy(format: string, text: string): string | undefined {
  const tokens = format.replace(/\[[^\]]*\]/g, '');
  if (!/[YgG]/.test(tokens) || !(/M/.test(tokens) ? /D/ : /[Dde]/i).test(tokens)) return undefined;
  const date = moment.utc(text, format, true);
  return date.isValid() && date.year() >= 1000 ? date.format('YYYY-MM-DD') : undefined;
}

/** It goes by the end of the path, so a daily note keeps its day in an archive. */
function dayOf(key: string, { format }: DailyNotes): string | undefined {
  if (!format || !/\d/.test(key)) return undefined;
  const [formats, parts] = [format.trim().normalize().split('/'), [...key.split('/').slice(0, -1), fileStem(key)]];
  return formats
    .map((_, first) => dayBy(formats.slice(first).join('/'), parts.slice(first - formats.length).join('/')))
    .find(Boolean);
}

function logseqConventions({ journals, titleFormat, legacyNames }: NonNullable<Apps['logseq']>, key: string) {
  const day = key.startsWith(posix.join(journals.folder, '/')) && (dayOf(key, journals) ?? dayInName(key));
  if (day) return { day, name: moment.utc(day).format(titleFormat) };
  const stem = fileStem(key);
  const name = percentDecoded(stem.replaceAll(legacyNames ? '.' : '___', '/'));
  return name === stem || !key.endsWith('.md') ? {} : { name: clip(name, MAX_NAME_BYTES) };
}

/** A vault that both apps have opened is Logseq's, whose marks Obsidian merely leaves alone. */
export function conventionsOf({ obsidian, logseq }: Apps, key: string): Conventions | null {
  const day = obsidian?.dailyNotes.map((dailyNotes) => dayOf(key, dailyNotes)).find(Boolean);
  if (logseq) return { dialect: 'logseq', ...(day && { day }), ...logseqConventions(logseq, key) };
  return obsidian ? { dialect: 'obsidian', ...(day && { day }) } : null;
}
