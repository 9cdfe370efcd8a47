import { dateInName } from '../../../platform/time/named-date.ts';
import { readWrittenDate } from '../../../platform/time/written-date.ts';

export interface DateSources {
  key: string;
  /** By the vault's format for daily notes. */
  day?: string | undefined;
  /** As written. */
  frontMatter: { created: string | null; updated: string | null };
  zone: string;
  file?: { createdAt: Date; modifiedAt: Date };
}

export interface NoteDates {
  createdAt: Date | null;
  updatedAt: Date | null;
  warnings: string[];
}

const FAULTS = {
  ambiguous: 'could have the day or the month first',
  impossible: 'is not in the calendar',
  unknown: 'is not a full date',
};
const YEAR_9999_MS = Date.UTC(9999, 0);

/** File systems that keep no such time report zero. */
function real(time: Date | undefined): Date | null {
  return time && time.getTime() > 0 && time.getTime() < YEAR_9999_MS ? time : null;
}

/**
 * Front matter, else the file's path, else the file's times. A note that states one date takes it for both,
 * because copying or cloning a folder resets the times of all its files.
 */
export function noteDates({ key, day, frontMatter, zone, file }: DateSources): NoteDates {
  const warnings: string[] = [];
  const read = (text: string | null | undefined, place: string): Date | null => {
    if (!text?.trim()) return null;
    const date = readWrittenDate(text, zone);
    if (date instanceof Date) return date;
    const shown = JSON.stringify(text.slice(0, 60));
    warnings.push(`The date ${shown} in ${place} ${FAULTS[date]}, so it was not used. Write it as YYYY-MM-DD.`);
    return null;
  };

  const created = read(frontMatter.created, 'the front matter') ?? read(day ?? dateInName(key), 'the name');
  const updated = read(frontMatter.updated, 'the front matter');
  const modified = real(file?.modifiedAt);
  const known = [updated, real(file?.createdAt), modified].filter((date) => date !== null);
  const createdAt = created ?? known.sort((a, b) => a.getTime() - b.getTime())[0] ?? null;
  const updatedAt = updated ?? created ?? modified;
  return { createdAt, updatedAt: createdAt && updatedAt && updatedAt < createdAt ? createdAt : updatedAt, warnings };
}

/** When an edit of a known note was made: what the front matter says if that moved with it, else the file's time. */
export function editDate(updated: { before: string | null; now: string | null }, zone: string, modifiedAt: Date) {
  const stated = updated.now !== null && updated.now !== updated.before && readWrittenDate(updated.now, zone);
  return stated instanceof Date ? stated : real(modifiedAt);
}
