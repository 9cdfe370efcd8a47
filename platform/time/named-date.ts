import { MONTHS, readWrittenDate } from './written-date.ts';

const YEAR = String.raw`(?:19|20)\d\d`;
const MONTH_NAME = `(?:${MONTHS.join('|')}|sept|${MONTHS.map((name) => name.slice(0, 3)).join('|')})`;
const DAY = String.raw`\d\d?(?:st|nd|rd|th)?`;

const IN_NAME = [
  String.raw`(?<!\d)(?:${YEAR}(?:([-._])\d\d?\1\d\d?|年\d\d?月\d\d?日)|\d\d?([-.])\d\d?\2${YEAR})(?!\d)`,
  // Any run of digits might be an id, so only one that looks like a day, or a day and a time, counts.
  String.raw`(?<![\da-z])${YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:(?:[01]\d|2[0-3])(?:[0-5]\d){1,2})?(?![\da-z])`,
  String.raw`(?<![\da-z])(?:${MONTH_NAME}\.? ${DAY},? ${YEAR}|${DAY}[ -]${MONTH_NAME},?[ -]${YEAR}|${YEAR}[ ._-]${MONTH_NAME}[ ._-]\d\d?)(?![\da-z])`,
].map((source) => new RegExp(source, 'i'));

/** `2026/03/02.md`, `2026-03/02 Tea.md`, `2026/03-March/02/index.md`, `2026/03-02.md`, `2026年/3月/2日.md`. */
const OVER_FOLDERS = new RegExp(
  String.raw`(?:^|/)(${YEAR})年?(?:/\1)?[/-]?(?:(0?[1-9]|1[0-2])月?(?:[ ._-]+${MONTH_NAME})?|(${MONTH_NAME}))[/-]` +
    String.raw`(\d\d(?![^ ._/日-])|\d(?=[./日]))(?![.-]\d)[^/]*(?:/[^/]+)?$`,
  'i',
);
/** The page that stands for its folder. */
const FOLDER_PAGE = /^(?:_?index|readme|text)\.[^.]+$/i;

const dateIn = (name: string) => IN_NAME.map((pattern) => pattern.exec(name)).find(Boolean);

/** The date in a key's last part, else one that its folders spell, else one that opens its own folder's name. */
export function dateInName(key: string): string | undefined {
  const path = key.normalize('NFKC');
  const [name = '', folder = ''] = path.split('/').reverse();
  const own = dateIn(name);
  if (own) return own[0];
  const around = dateIn(folder);
  if (around) return around.index === 0 || FOLDER_PAGE.test(name) ? around[0] : undefined;
  const [, year, month, monthName, day] = OVER_FOLDERS.exec(path) ?? [];
  return year && `${year}-${month ?? monthName}-${day}`;
}

/** That date as `2026-03-02`, if it is a real one. */
export function dayInName(key: string): string | null {
  const date = readWrittenDate(dateInName(key) ?? '', 'UTC');
  return date instanceof Date ? date.toISOString().slice(0, 10) : null;
}
