import type { Message } from '../notification.ts';

export type { Message };

/** Makes one attempt at one part. Retrying, and remembering which parts have gone, are the caller's. */
export interface Notifier {
  /** Always the same for the same message. */
  parts(message: Message): number;
  /** Parts count from 0. Throws a DeliveryError, or the signal's reason if it was cancelled and did not time out. */
  send(message: Message, part: number, signal: AbortSignal): Promise<void>;
}

/** Safe to log and to store: the message never holds a token, a secret, a URL's path or the text that was sent. */
export class DeliveryError extends Error {
  override readonly name = 'DeliveryError';
  readonly code: string;
  /** Trying again will not help until someone changes the set-up. */
  readonly permanent: boolean;
  readonly retryAfterMs?: number;

  constructor(code: string, message: string, options: { permanent: boolean; retryAfterMs?: number }) {
    super(message);
    this.code = code;
    this.permanent = options.permanent;
    this.retryAfterMs = options.retryAfterMs;
  }
}
