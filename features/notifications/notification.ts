import { clip, storable } from '../../platform/markdown/limits.ts';

export const LEVELS = ['info', 'warning', 'error'] as const;
export type Level = (typeof LEVELS)[number];

export const CHANNELS = ['webhook', 'telegram', 'desktop'] as const;
export type Channel = (typeof CHANNELS)[number];

export const DELIVERY_JOB = 'notification-delivery';
export const LONGEST_NOTIFICATION_BYTES = 100_000;

export interface Notice {
  /** Null for the operator. */
  user: string | null;
  /** Names the occasion, such as `daily-review:2026-03-02`. Each inbox takes a key once. */
  key: string;
  level: Level;
  text: string;
  /** The notes that the text was made from. It goes when one of them is deleted or becomes `index_only`. */
  noteIds?: number[];
  /** The job that speaks, for a webhook's payload and a banner's title. */
  job?: string;
}

/** A notification as a channel gets it. */
export interface Message {
  /** The same on every attempt, so that a receiver can drop repeats. */
  id: string;
  level: Level;
  text: string;
  createdAt: Date;
  /** Null for the operator. */
  user: string | null;
  job: string | null;
  data?: Record<string, unknown>;
}

/** The text as it is kept. Refusing a long one would roll back the result that it tells of. */
export function inboxText(text: string): string {
  const whole = storable(text);
  const kept = clip(whole, LONGEST_NOTIFICATION_BYTES);
  return kept === whole ? whole : `${kept}\n\n[Cut here: the limit is ${LONGEST_NOTIFICATION_BYTES} bytes.]`;
}
