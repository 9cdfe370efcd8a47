import { z } from 'zod';

/** Far below 2^53, so that sums stay exact. */
export const LARGEST_AMOUNT = 10 ** 12;

const AMOUNT_RULE = `Expected a whole number of minor units, such as 900 for 9.00 EUR, up to ${LARGEST_AMOUNT}`;
const amount = z.int(AMOUNT_RULE).min(-LARGEST_AMOUNT, AMOUNT_RULE).max(LARGEST_AMOUNT, AMOUNT_RULE);

export const price = amount.min(1, 'A price is 1 minor unit or more. The free plan needs no definition');
export const creditAmount = amount.refine((given) => given !== 0, 'A credit cannot be 0');
export const currency = z.string().regex(/^[A-Z]{3}$/, 'Expected an ISO 4217 code in capitals, such as EUR');

/** ISO 4217's exponents other than 2. `Intl` gives the digits that people use, which differ for some currencies. */
const EXPONENTS: [number, string][] = [
  [0, 'BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF'],
  [3, 'BHD IQD JOD KWD LYD OMR TND'],
  [4, 'CLF UYW'],
];

export function formatMoney(minorUnits: number, code: string): string {
  const exponent = EXPONENTS.find(([, codes]) => codes.includes(code))?.[0] ?? 2;
  const digits = String(Math.abs(minorUnits)).padStart(exponent + 1, '0');
  const number = exponent === 0 ? digits : `${digits.slice(0, -exponent)}.${digits.slice(-exponent)}`;
  return `${minorUnits < 0 ? '-' : ''}${number} ${code}`;
}
