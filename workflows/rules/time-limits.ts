import { HOUR, MINUTE, SECOND } from './duration.ts';

export type Executor = 'sql' | 'network' | 'encoder' | 'model' | 'command';

export const HEARTBEAT_EVERY_MS = 2 * SECOND;
export const HEARTBEAT_TIMEOUT_MS = 10 * SECOND;
export const SQL_LIMIT_MS = 60 * SECOND;
export const NETWORK_LIMIT_MS = 15 * SECOND;
/** For the embedding of a search query. */
export const QUERY_LIMIT_MS = 2 * SECOND;
/** A built-in encoder answers a query in a moment, unless it must be loaded first. */
export const ENCODER_QUERY_LIMIT_MS = 10 * SECOND;
/** An item of an `encoder` step may share the encoders with other jobs, and waits for people. */
const ENCODER_LIMIT_MS = 5 * MINUTE;
/** For a `command` step that gives no limit of its own. */
export const COMMAND_LIMIT_MS = 5 * MINUTE;
/** The most that a plugin's manifest may ask for. */
export const LONGEST_PLUGIN_MS = 4 * HOUR;
export const PARSE_LIMIT_MS = 45 * SECOND;
/** One poll of a feed: its request, its reading and its SQL. */
export const FEED_LIMIT_MS = NETWORK_LIMIT_MS + PARSE_LIMIT_MS + SQL_LIMIT_MS;
/** An activity that works through many things hands back after this long, well within its limit. */
export const SLICE_MS = 5 * SECOND;

/** A run of graphify begins no call after this long, so that its results are stored and other users get a turn. */
export const GRAPHIFY_TURN_MS = 5 * MINUTE;

export function graphifyLimitMs(documents: number): number {
  return Math.max(1800 * SECOND, Math.min(4 * HOUR, documents * 20 * SECOND));
}

const LONGEST_CALL_MS = 10 * MINUTE;
const SHORTEST_REASONING_CALL_MS = 180 * SECOND;
const CALL_HEADROOM = 4;

/** For one item, in time awake. A model's item may take a call, a second one to test the model, and its SQL. */
export function itemLimitMs(executor: Executor, ownMs?: number): number {
  const model = 2 * LONGEST_CALL_MS + SQL_LIMIT_MS;
  return (
    ownMs ??
    { sql: SQL_LIMIT_MS, network: NETWORK_LIMIT_MS, encoder: ENCODER_LIMIT_MS, model, command: COMMAND_LIMIT_MS }[
      executor
    ]
  );
}

/** Temporal's limit on the activity. It is the looser one, so that a slow item is blamed and its page is not. */
export function activityLimitMs(executor: Executor, ownMs?: number): number {
  return SLICE_MS + itemLimitMs(executor, ownMs) + SQL_LIMIT_MS;
}

export function modelCallLimitMs(paceMs: number | undefined, shortestMs: number, reasoning: boolean): number {
  if (paceMs === undefined) return LONGEST_CALL_MS;
  const floorMs = reasoning ? Math.max(shortestMs, SHORTEST_REASONING_CALL_MS) : shortestMs;
  return Math.min(LONGEST_CALL_MS, Math.max(floorMs, paceMs * CALL_HEADROOM));
}

/** The pace follows a slow call at once and quick ones slowly, since inputs differ a great deal in length. */
export function paceAfterCall(paceMs: number | undefined, tookMs: number): number {
  return Math.round(Math.max(tookMs, 0.95 * (paceMs ?? 0) + 0.05 * tookMs));
}

/** Doubles the next limit. */
export function paceAfterTimeout(limitMs: number): number {
  return Math.round((2 * limitMs) / CALL_HEADROOM);
}
