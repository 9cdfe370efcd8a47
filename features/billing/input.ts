import { z } from 'zod';
import { readDayOrTime } from '../../platform/time/periods.ts';
import { creditAmount, currency, price } from './money.ts';
import { INTERVALS } from './periods.ts';
import { FREE_PLAN } from './subscription.ts';

const line = (most: number) =>
  z.string().regex(new RegExp(`^[^\\p{Cc}\\p{Cs}]{1,${most}}$`, 'u'), `Expected 1 to ${most} printable characters`);

const TIME_RULE = 'Expected a date such as 2026-03-31, or a time such as 2026-03-31T09:00:00Z, from 2000 to 2199';
const time = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], TIME_RULE)
  .refine((text) => /^2[01]/.test(text), TIME_RULE)
  .transform(readDayOrTime);

export const planId = z
  .string()
  .regex(/^[a-z\d][a-z\d_-]{0,63}$/, "A plan's id has 1 to 64 lower-case letters, digits, hyphens and underscores")
  .refine((id) => id !== FREE_PLAN, 'The free plan is built in. A user gets back to it by cancelling');

export const planInput = z.strictObject({ price, currency, interval: z.enum(INTERVALS).default('month') });
export const grantInput = z.strictObject({ plan: planId, until: time, renews: z.boolean().optional() });
export const creditInput = z.strictObject({
  key: line(200),
  amount: creditAmount,
  currency,
  memo: line(500).optional(),
});
export const settlementInput = z.strictObject({ key: line(200), status: z.enum(['paid', 'declined']) });
