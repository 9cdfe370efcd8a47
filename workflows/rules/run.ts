export type Trigger = 'write' | 'schedule' | 'startup' | 'retry' | 'request';
export type Outcome = 'done' | 'idle' | 'deferred' | 'failed';

export interface RunResult {
  outcome: Outcome;
  processed: number;
  failed: number;
  rescued: number;
}

/** Why a run ended before its work did. */
export interface Halt {
  outcome: 'deferred' | 'failed';
  code: string;
}

/** One bad item among good ones fails no run. */
export function outcomeOf(counts: { processed: number; failed: number }, halt: Halt | null): Outcome {
  if (halt) return halt.outcome;
  if (counts.processed > 0) return 'done';
  return counts.failed > 0 ? 'failed' : 'idle';
}

/** A piece of work. It crosses Temporal, so it holds ids and hashes only. */
export interface Item {
  /** Null for work that belongs to no user. */
  user: string | null;
  id: string;
  noteId: number | null;
  inputHash: string;
}

export function itemKey({ user, id }: Item): string {
  return `${id}@${user ?? ''}`;
}

/** What a run did, by name. `processed`, `failed` and `rescued` add to the run's own figures. */
export type Counts = Record<string, number>;

const WORST_FIRST: Outcome[] = ['failed', 'deferred', 'done', 'idle'];

interface Part {
  outcome: Outcome | null;
  processed: number | null;
  failed: number | null;
  reason: string | null;
}

/** One result for a run and the runs that it set off. Undefined while any of them is under way. */
export function combinedResult(run: Part & { rescued: number }, parts: Part[]) {
  const all = [run, ...parts];
  if (all.some((part) => part.outcome === null)) return undefined;
  const outcome = WORST_FIRST.find((worst) => all.some((part) => part.outcome === worst)) ?? 'idle';
  const sum = (of: Part[], field: 'processed' | 'failed') => of.reduce((total, part) => total + (part[field] ?? 0), 0);
  return {
    outcome,
    processed: sum(all, 'processed'),
    failed: sum(all, 'failed'),
    rescued: run.rescued,
    reason: all.find((part) => part.outcome === outcome)?.reason ?? null,
  };
}
