import { estimateTokens } from '../../models/token-estimate.ts';
import { clip } from '../../platform/markdown/limits.ts';

export interface Candidate {
  key: string;
  title: string | null;
  text: string;
  partial: boolean;
  /** When it was last changed, in the user's zone. */
  day: string;
  updated_at: Date;
  /** What must be read with its text, and so is never cut off. */
  remarks?: string[];
}

export interface Context {
  context: string;
  sources: { ref: number; key: string; updated_at: Date; partial: boolean }[];
}

const TITLE_BYTES = 90;

function blockOf({ day, title, text, partial, remarks = [] }: Candidate, ref: number): string {
  const heading = `[${ref}] ${day} ${clip(title ?? '', TITLE_BYTES)}`.replace(/\s+/g, ' ').trim();
  return [heading, `${text.trim()}${partial ? ' …' : ''}`, ...remarks].join('\n');
}

const sourceOf = ({ key, updated_at, partial }: Candidate, ref: number) => ({ ref, key, updated_at, partial });

/** As JSON, with what parts it from the next. */
const costOf = (candidate: Candidate, ref: number) =>
  estimateTokens(JSON.stringify([`${blockOf(candidate, ref)}\n\n`, sourceOf(candidate, ref)]));

/** Its longest start that fits, ending at a word's end where there is one near. */
function shortened(candidate: Candidate, budget: number, ref: number): Candidate | undefined {
  const characters = [...candidate.text];
  const cutAt = (length: number) => {
    const text = characters.slice(0, length).join('');
    return { ...candidate, text: text.replace(/\s+[!-~]{0,30}$/, ''), partial: true };
  };
  let length = characters.length;
  while (length > 0 && costOf(cutAt(length), ref) > budget) length = Math.floor(length * 0.95);
  return cutAt(length).text.trim() === '' ? undefined : cutAt(length);
}

/**
 * Takes candidates in order while the whole, as JSON, stays within the budget. One that is too long is passed over,
 * since half a statement can say its opposite. Only the best is cut rather than lost. Room is kept for the `important`,
 * which follow the candidates: a third of the budget, or up to half if the first of them needs it.
 */
export function packContext(candidates: Candidate[], budget: number, important: Candidate[] = []): Context {
  const whole = budget - estimateTokens(JSON.stringify({ context: '', sources: [] }));
  const taken = new Map<string, Candidate>();
  let spent = 0;
  function take(list: Candidate[], upTo: number): void {
    for (const [rank, candidate] of list.entries()) {
      if (taken.has(candidate.key)) continue;
      const [ref, left] = [taken.size + 1, upTo - spent];
      const fitting = costOf(candidate, ref) <= left ? candidate : rank === 0 && shortened(candidate, left, ref);
      if (!fitting) continue;
      taken.set(fitting.key, fitting);
      spent += costOf(fitting, ref);
    }
  }
  // One that also matches is given as its matching passage, and has the room of a match if it is the best.
  const matching = new Map(candidates.map((candidate) => [candidate.key, candidate]));
  const kept = important.filter(({ key }) => key !== candidates[0]?.key).map((each) => matching.get(each.key) ?? each);
  take(kept.slice(0, 1), whole / 2);
  take(kept, whole / 3);
  take(candidates, whole);
  const ordered = [...new Set([...matching.keys(), ...taken.keys()])].flatMap((key) => taken.get(key) ?? []);
  return {
    context: ordered.map((candidate, at) => blockOf(candidate, at + 1)).join('\n\n'),
    sources: ordered.map((candidate, at) => sourceOf(candidate, at + 1)),
  };
}
