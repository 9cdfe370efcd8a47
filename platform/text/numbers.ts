import { fold } from './fold.ts';

const ENGLISH = new Map<string, number>([
  ...`two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen
  nineteen`
    .split(/\s+/)
    .map((word, index) => [word, index + 2] as const),
  ...'twenty thirty forty fifty sixty seventy eighty ninety'
    .split(' ')
    .map((word, index) => [word, 20 + 10 * index] as const),
  ['dozen', 12],
  ['hundred', 100],
  ['thousand', 1e3],
  ['million', 1e6],
  ['billion', 1e9],
]);

const CHINESE_DIGITS = '零一二三四五六七八九';
const CHINESE_UNITS: Record<string, number> = { 十: 10, 百: 100, 千: 1000 };

const NUMBER = new RegExp(
  [
    /\d{4}-(?:w\d\d|\d\d(?:-\d\d)?)(?!\d)/, // a date is one number, and lends no count its parts
    /\d{1,3}(?:,\d{3})+(?!\d)|\d+(?:[.:]\d+)*/,
    new RegExp(String.raw`\b(?:${[...ENGLISH.keys()].join('|')})\b`),
    // Without a measure word, a numeral is as likely to be part of a word. A lone "one" is an article.
    /(?:[二两兩三四五六七八九十百千万][零一二两兩三四五六七八九十百千万]*|一[十百千万][零一二两兩三四五六七八九十百千万]*)(?=[个個篇条條项項次种種天周月年位名人件份本张元点页章倍号])/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** The numbers of a text, each in one spelling, be it written in digits or in English or Chinese words. */
export function numbersOf(text: string): string[] {
  return (fold(text).match(NUMBER) ?? []).map((number) =>
    /^\d/.test(number)
      ? number.replaceAll(',', '').replace(/^0+(?=\d)/, '')
      : String(ENGLISH.get(number) ?? chineseValue(number)),
  );
}

function chineseValue(numeral: string): number {
  let [total, digit] = [0, 0];
  for (const character of numeral.replace(/[两兩]/g, '二')) {
    const unit = CHINESE_UNITS[character];
    if (character === '万') total = (total + digit || 1) * 10_000;
    else if (unit) total += (digit || 1) * unit;
    digit = Math.max(0, CHINESE_DIGITS.indexOf(character));
  }
  return total + digit;
}
