import { DateTime, Info } from 'luxon';
import { readWrittenDate } from '../../platform/time/written-date.ts';

const US_ZONES: Record<string, string> = { E: '5', C: '6', M: '7', P: '8' };

/** Some servers write the month in their own language. */
const LOCALES = ['en', 'pt', 'es', 'fr', 'de', 'it', 'nl'];

function inEnglish(month: string): string {
  const start = month.toLowerCase().replace('.', '');
  for (const locale of LOCALES) {
    const index = Info.months('long', { locale }).findIndex((name) => name.toLowerCase().startsWith(start));
    if (index >= 0) return Info.months('short', { locale: 'en' })[index] ?? month;
  }
  return month;
}

/** A date without a zone, or with one that has no agreed meaning, is taken for UTC. */
export function entryDate(written: string | undefined): Date | undefined {
  if (!written || written.length > 100) return undefined;
  const standard = DateTime.fromRFC2822(written.trim());
  if (standard.isValid) return standard.year >= 1000 && standard.year < 9999 ? standard.toJSDate() : undefined;
  const text = written
    .trim()
    .replace(/^\p{L}+\.?, */u, '')
    .replace(/(?<=^\d\d? )\p{L}{3,}\.?/u, inEnglish)
    .replace(/ ([ECMP])([SD])T$/, (_, zone, season) => ` -0${Number(US_ZONES[zone]) - Number(season === 'D')}00`)
    .replace(/ (?![AP]M$)[A-Z]{2,5}$/, '');
  const date = readWrittenDate(text, 'UTC');
  return date instanceof Date ? date : undefined;
}
