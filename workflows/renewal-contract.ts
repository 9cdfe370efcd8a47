/** `gone`: the user was deleted, or has another subscription. */
export type RenewalOutcome = { outcome: 'paid' | 'expired' | 'cancelled' | 'gone' };

export type RenewalTurn = RenewalOutcome | { charge: true } | { waitMs: number };

export interface RenewalActivities {
  /** Does what needs only Postgres, and says what comes next. */
  advance(renewal: { key: string }): Promise<RenewalTurn>;
  /** Asks the webhook and records its answer. Null when the charge is no longer open. */
  charge(renewal: { key: string }): Promise<'paid' | 'declined' | 'unknown' | null>;
}
