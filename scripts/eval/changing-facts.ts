import { readFileSync } from 'node:fs';
import { packagePath } from '../../platform/package-root.ts';
import type { Draw } from './sampling.ts';

export interface LabelledPair {
  earlier: string;
  later: string;
  /** Set where the later replaces the earlier. */
  question?: string;
}

export function readChangingFacts(half: Draw['half']): { user: string; pairs: LabelledPair[] }[] {
  const [, ...blocks] = readFileSync(packagePath('scripts/eval/changing-facts.txt'), 'utf8').split(/^# /m);
  return blocks
    .filter((_, place) => place % 2 === (half === 'tune' ? 0 : 1))
    .map((block) => {
      const [user, ...lines] = block.trim().split('\n');
      const cells = lines.map((line) => line.slice(2).split(' | '));
      return { user, pairs: cells.map(([earlier, later, question]) => ({ earlier, later, question })) };
    });
}
