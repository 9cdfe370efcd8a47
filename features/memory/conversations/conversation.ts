import { estimateTokens } from '../../../models/token-estimate.ts';

export const CONSOLIDATION_JOB = 'memory-consolidation';
export const ROLES = ['system', 'user', 'assistant', 'tool'] as const;
export type Role = (typeof ROLES)[number];

export const BUDGET = { least: 500, usual: 4000, most: 200_000 };
const RECENT_TURNS = 4;
/** Less than this is not worth a call. */
const LEAST_FOLD_TOKENS = 200;

export interface Message {
  role: Role;
  content: string;
  tool_calls?: { id: string; name: string; arguments: string }[] | undefined;
  tool_call_id?: string | undefined;
}

/** All that decides where a conversation may be cut. */
export interface Outline {
  position: number;
  role: Role;
  tokens: number;
  /** How many tools it calls. */
  calls: number;
  /** For a tool's result, the position of its call. */
  answers: number | null;
}

/** A place at which the live messages may begin, and the tokens from there to the end. */
export interface Start extends Outline {
  rest: number;
}

/** As JSON, with what parts it from the next. */
export const tokensOf = (message: Message) => estimateTokens(JSON.stringify(message)) + 1;

/** No message is smaller, so this many always reach back past a budget, and to the calls of the last results. */
export const tailLength = (budget: number) => Math.ceil(budget / tokensOf({ role: 'user', content: '' })) + 200;

/** Those of the newest messages that part no call from its result. A call that has been folded binds nothing. */
export function startsIn(tail: Outline[], folded: number): Start[] {
  const starts: Start[] = [];
  let [rest, earliestCall] = [0, Infinity];
  for (const message of tail.toReversed()) {
    rest += message.tokens;
    if (message.answers !== null && message.answers > folded) earliestCall = Math.min(earliestCall, message.answers);
    if (earliestCall >= message.position) starts.push({ ...message, rest });
  }
  return starts.reverse();
}

/** The first call that still waits for a result. One that a whole budget of messages has followed is given up. */
function firstWaiting(tail: Outline[], budget: number): number {
  const results = new Map<number | null, number>();
  let [after, first] = [0, Infinity];
  for (const { position, tokens, calls, answers } of tail.toReversed()) {
    if (after > budget) break;
    if (calls > (results.get(position) ?? 0)) first = position;
    results.set(answers, (results.get(answers) ?? 0) + 1);
    after += tokens;
  }
  return first;
}

/**
 * The last position to fold, or `folded` when there is too little. The recent turns stay, as far as they fit in half
 * the budget. The last turn is cut only when it outgrows the whole budget, as a long run of tool calls does.
 */
export function foldPoint(
  tail: Outline[],
  { folded, budget, liveTokens }: { folded: number; budget: number; liveTokens: number },
): number {
  const starts = startsIn(tail, folded);
  const turns = starts.filter(({ role }) => role === 'user');
  const recent =
    turns.slice(-RECENT_TURNS).find(({ rest }) => rest <= budget / 2) ??
    turns.slice(-1).find(({ rest }) => rest <= budget) ??
    starts.find(({ rest }) => rest <= budget / 2) ??
    starts.at(-1);
  const waiting = firstWaiting(tail, budget);
  const holdsCall = ({ position }: Start) => position <= waiting;
  const start =
    !recent || holdsCall(recent)
      ? recent
      : (turns.filter(({ rest }) => rest <= budget).findLast(holdsCall) ?? starts.findLast(holdsCall));
  return start && liveTokens - start.rest >= LEAST_FOLD_TOKENS ? start.position - 1 : folded;
}
