import { format, isDateFormat } from 'numfmt';
import { DAY } from '../../../workflows/rules/duration.ts';
import { visitXml } from './xml.ts';

/** Gives a number, or an ISO date, as a cell of this style shows it. */
export type ShowNumber = (value: string, style: number) => string;

const DATE = 'yyyy-mm-dd';
const TIME = 'h:mm:ss';
/** ECMA-376, part 1, 18.8.30. Those that follow the reader's region, such as 14, are given in ISO 8601's order. */
const BUILT_IN: Record<string, string> = {
  ...{ 1: '0', 2: '0.00', 3: '#,##0', 4: '#,##0.00', 9: '0%', 10: '0.00%', 11: '0.00E+00', 12: '# ?/?', 13: '# ??/??' },
  ...{ 14: DATE, 15: 'd-mmm-yy', 16: 'd-mmm', 17: 'mmm-yy', 18: 'h:mm AM/PM', 19: 'h:mm:ss AM/PM', 20: 'h:mm' },
  ...{ 21: TIME, 22: `${DATE} h:mm`, 45: 'mm:ss', 46: '[h]:mm:ss', 47: 'mm:ss.0', 48: '##0.0E+0' },
  ...Object.fromEntries([5, 6, 37, 38, 41, 42].map((id) => [id, '#,##0;(#,##0)'])),
  ...Object.fromEntries([7, 8, 39, 40, 43, 44].map((id) => [id, '#,##0.00;(#,##0.00)'])),
  ...Object.fromEntries([27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58].map((id) => [id, DATE])),
  ...Object.fromEntries([32, 33, 34, 35, 55, 56].map((id) => [id, TIME])),
};
/** As in `[$€-407]`. It only says whose symbol this is, and a sheet takes no decimal mark from it. */
const CURRENCY_REGION = /(\[\$[^\]-]+)-[^\]]*/g;
/** Excel takes 255 characters. A longer one counts as none, since reading it takes quadratic time. */
const LONGEST_FORMAT = 1000;
const DAYS_TO_1904 = 1462;
const DAYS_TO_1970 = 25_569;

/** All 15 digits that a sheet keeps. A narrow column would round them, and lose the end of an order number. */
const general = (number: number) => String(Number(number.toPrecision(15)));

export function readNumberFormats(styles: Buffer | undefined, from1904: boolean): ShowNumber {
  const codes: Record<string, string | undefined> = { ...BUILT_IN };
  const ids: number[] = [];
  if (styles) {
    visitXml(styles, {
      open(name, { numFmtId, formatCode }, parent) {
        if (name === 'numFmt' && parent === 'numFmts' && (formatCode?.length ?? 0) <= LONGEST_FORMAT)
          codes[Number(numFmtId)] = formatCode?.replace(CURRENCY_REGION, '$1');
        if (name === 'xf' && parent === 'cellXfs') ids.push(Number(numFmtId));
      },
    });
  }

  return (value, style) => {
    const code = codes[ids[style] ?? 0] ?? 'General';
    const isIso = /^\d{4}-\d\d-\d\d/.test(value);
    const number = isIso ? Date.parse(value.replace(/(T[\d:.]+)$/, '$1Z')) / DAY + DAYS_TO_1970 : Number(value);
    if (!Number.isFinite(number)) return value;
    const plain = isIso ? value : general(number);
    if (/^(general|@|)$/i.test(code)) return plain;
    try {
      const shifts = from1904 && !isIso && isDateFormat(code) && !/\[[hms]+\]/i.test(code);
      const text = format(code, shifts ? number + DAYS_TO_1904 : number, { nbsp: false })
        .replace(/ +/g, ' ')
        .trim();
      // A format can hide a value, or be unable to show it.
      return /^#*$/.test(text) ? plain : text;
    } catch {
      return plain;
    }
  };
}
