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
}

export interface Context {
  context: string;
  sources: { ref: number; key: string; updated_at: Date; partial: boolean }[];
}

const TITLE_BYTES = 90;

function blockOf({ day, title, text, partial }: Candidate, ref: number): string {
  const heading = `[${ref}] ${day} ${clip(title ?? '', TITLE_BYTES)}`.replace(/\s+/g, ' ').trim();
  return `${heading}\n${text.trim()}${partial ? ' …' : ''}`;
}

const sourceOf = ({ key, updated_at, partial }: Candidate, ref: number) => ({ ref, key, updated_at, partial });

/** As JSON, with what parts it from the next. */
const costOf = (candidate: Candidate, ref: number) =>
  estimateTokens(JSON.stringify([`${blockOf(candidate, ref)}\n\n`, sourceOf(candidate, ref)]));

/** Its longest start that fits alone, ending at a word's end where there is one near. */
function shortened(candidate: Candidate, budget: number): Candidate | undefined {
  const characters = [...candidate.text];
  const cutAt = (length: number) => {
    const text = characters.slice(0, length).join('');
    return { ...candidate, text: text.replace(/\s+[!-~]{0,30}$/, ''), partial: true };
  };
  let length = characters.length;
  while (length > 0 && costOf(cutAt(length), 1) > budget) length = Math.floor(length * 0.95);
  return cutAt(length).text.trim() === '' ? undefined : cutAt(length);
}

/**
 * Takes candidates in order while the whole, as JSON, stays within the budget. One that is too long is passed over,
 * since half a statement can say its opposite. Only the best is cut rather than lost.
 */
export function packContext(candidates: Candidate[], budget: number): Context {
  const taken: Candidate[] = [];
  let left = budget - estimateTokens(JSON.stringify({ context: '', sources: [] }));
  for (const [rank, candidate] of candidates.entries()) {
    const ref = taken.length + 1;
    const fitting = costOf(candidate, ref) <= left ? candidate : rank === 0 && shortened(candidate, left);
    if (!fitting) continue;
    taken.push(fitting);
    left -= costOf(fitting, ref);
  }
  return {
    context: taken.map((candidate, at) => blockOf(candidate, at + 1)).join('\n\n'),
    sources: taken.map((candidate, at) => sourceOf(candidate, at + 1)),
  };
}
