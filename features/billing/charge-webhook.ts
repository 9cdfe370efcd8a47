import { z } from 'zod';
import { type OutboundResponse, request } from '../../platform/http/outbound.ts';
import { OutboundError } from '../../platform/http/outbound-error.ts';
import { parseRetryAfter } from '../../platform/http/retry-after.ts';
import { clip, storable } from '../../platform/markdown/limits.ts';
import { signedHeaders } from '../notifications/index.ts';
import type { ChargeAnswer, Terms } from './subscription.ts';

export const LONGEST_ANSWER_BYTES = 64 * 1024;
const LONGEST_REMARK_BYTES = 300;
const PAYMENT_REQUIRED = 402;

export interface Charge extends Omit<Terms, 'price'> {
  key: string;
  attempt: number;
  user: string;
  subscription: string;
  period: number;
  amount: number;
}

/** A remark that cannot be read must not hide an outcome. */
const remark = z
  .union([z.string(), z.number()])
  .transform((given) => clip(storable(String(given)), LONGEST_REMARK_BYTES).trim() || null)
  .nullable()
  .catch(null);
const answer = z.object({ status: z.enum(['paid', 'declined']), reference: remark, reason: remark });

function parse(body: Buffer) {
  try {
    return answer.parse(JSON.parse(new TextDecoder().decode(body)));
  } catch {
    return undefined;
  }
}

/** A bare status proves nothing: a proxy or a catch-all page can give any. */
function answerOf({ status, headers, body }: OutboundResponse): ChargeAnswer {
  const [said, ok] = [parse(body), status >= 200 && status < 300];
  if (said?.status === 'paid' && ok) return { status: 'paid', reference: said.reference };
  if (said?.status === 'declined' && (ok || status === PAYMENT_REQUIRED)) {
    return { status: 'declined', reason: said.reason ?? 'The payment system declined it.' };
  }
  const error = `It answered with status ${status}${said ? '' : ', and said neither "paid" nor "declined"'}.`;
  return { status: 'unknown', error, retryAfterMs: parseRetryAfter(headers['retry-after'], new Date()) };
}

/** Asks the operator's payment system once. docs/billing.md holds the contract. */
export async function requestCharge(
  { url, secret }: { url: string; secret: string },
  charge: Charge,
  signal: AbortSignal,
): Promise<ChargeAnswer> {
  const body = JSON.stringify({ type: 'charge.requested', data: charge });
  const headers = {
    // Receivers drop a message whose id they have seen, and a try after a decline is a new message.
    ...signedHeaders(secret, `${charge.key}:${charge.attempt}`, body),
    'idempotency-key': charge.key,
    'content-type': 'application/json',
  };
  try {
    const limits = { allowPrivate: true, maxBytes: LONGEST_ANSWER_BYTES, signal };
    return answerOf(await request({ url, method: 'POST', headers, body, ...limits }));
  } catch (error) {
    if (!(error instanceof OutboundError)) throw error;
    return { status: 'unknown', error: error.message };
  }
}
