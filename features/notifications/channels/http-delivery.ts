import { type OutboundRequest, type OutboundResponse, request } from '../../../platform/http/outbound.ts';
import { OutboundError } from '../../../platform/http/outbound-error.ts';
import { parseRetryAfter } from '../../../platform/http/retry-after.ts';
import { DeliveryError } from './notifier.ts';

/** Below 500, the statuses that mean "not now". */
const PASSING_STATUSES = [408, 409, 425, 429];

export async function postJson(options: Omit<OutboundRequest, 'method'>): Promise<OutboundResponse> {
  try {
    const headers = { 'content-type': 'application/json', ...options.headers };
    return await request({ ...options, method: 'POST', headers });
  } catch (error) {
    if (!(error instanceof OutboundError)) throw error;
    throw new DeliveryError(error.code, error.message, { permanent: error.permanent });
  }
}

/** The answer's body is never quoted, because it may echo the request. `retryAfter` replaces the header. */
export function rejection(
  receiver: string,
  remedy: string,
  { status, headers }: OutboundResponse,
  retryAfter = headers['retry-after'],
): DeliveryError {
  const retryAfterMs = parseRetryAfter(retryAfter, new Date());
  const permanent = status < 500 && !PASSING_STATUSES.includes(status) && retryAfterMs === undefined;
  const message = `${receiver} answered with status ${status}.${permanent ? ` ${remedy}` : ''}`;
  return new DeliveryError(`http_${status}`, message, { permanent, retryAfterMs });
}
