export interface Pacing {
  quietMs: number;
  minIntervalMs: number;
  /** 0 for no limit. */
  maxWaitMs: number;
}

/** Why a build is owed. Times are milliseconds since the epoch. */
export interface Debt {
  writes: { firstAt: number; lastAt: number } | null;
  retryAt: number | null;
  requestedAt: number | null;
}

export const NO_DEBT: Debt = { writes: null, retryAt: null, requestedAt: null };

export function withWrite(debt: Debt, at: number): Debt {
  return { ...debt, writes: { firstAt: debt.writes?.firstAt ?? at, lastAt: Math.max(debt.writes?.lastAt ?? at, at) } };
}

export interface BuildPolicy extends Pacing {
  enabled: boolean;
  lastSuccessAt: number | null;
}

/** The longest wait wins over both the quiet time and the least interval. A request wins over everything. */
export function nextBuildAt({ writes, retryAt, requestedAt }: Debt, policy: BuildPolicy): number | null {
  if (requestedAt !== null) return requestedAt;
  if (!policy.enabled) return null;
  if (!writes) return retryAt;

  const rested = policy.lastSuccessAt === null ? 0 : policy.lastSuccessAt + policy.minIntervalMs;
  const settled = Math.max(writes.lastAt + policy.quietMs, rested);
  const latest = policy.maxWaitMs > 0 ? writes.firstAt + policy.maxWaitMs : settled;
  return Math.min(settled, latest, retryAt ?? settled);
}
