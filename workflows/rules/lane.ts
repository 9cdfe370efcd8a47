import type { Trigger } from './run.ts';

export interface RunRequest {
  job: string;
  /** The job's place in the catalogue. */
  order: number;
  triggers: Trigger[];
  /** Set when somebody waits for this very run, or gave it arguments. Without it, this is a plain wake-up. */
  key?: string;
  /** The key that a plain wake-up's run was to have, when its start went unanswered and may have been recorded. */
  triedKey?: string;
  user?: string;
  since?: string;
  /** Workflows to tell how the run ended. */
  replyTo: string[];
}

/** A run of many days gathers a tick for every period, and the older ones have long stopped waiting. */
const MOST_REPLIES = 100;

const union = <T>(a: T[], b: T[]) => [...new Set([...a, ...b])];

/** A job's plain wake-ups fold into one. A request with a key queues by itself, once however often it is sent. */
export function enqueue(queue: RunRequest[], request: RunRequest): RunRequest[] {
  const twin = queue.find((queued) => queued.job === request.job && queued.key === request.key);
  if (!twin) return [...queue, request].sort((a, b) => a.order - b.order);
  const folded = {
    ...request,
    ...twin,
    triggers: union(twin.triggers, request.triggers),
    replyTo: union(twin.replyTo, request.replyTo).slice(-MOST_REPLIES),
  };
  return queue.map((queued) => (queued === twin ? folded : queued));
}

export interface Round {
  queue: RunRequest[];
  /** The jobs that have had their turn in this round. */
  served: string[];
}

/** Catalogue order, but one turn for each job in a round: else a job that is always woken would starve the later ones. */
export function takeTurn({ queue, served }: Round): Round & { request: RunRequest | undefined } {
  const waiting = queue.find(({ job }) => !served.includes(job));
  const request = waiting ?? queue[0];
  return {
    request,
    queue: queue.filter((queued) => queued !== request),
    served: request ? [...(waiting ? served : []), request.job] : [],
  };
}
