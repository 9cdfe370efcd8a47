import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Draw, drawn } from './sampling.ts';

export interface Pair {
  texts: [string, string];
  same: boolean;
}

export interface PairSet {
  name: string;
  /** The whole file, which stands for one user's notes. */
  all: Pair[];
  /** Those to be scored. */
  chosen: Pair[];
}

/** STS's 4 is "mostly equivalent, but some unimportant details differ". */
const SETS = { stsb: { column: 'score', sameFrom: 4 }, paws: { column: 'label', sameFrom: 1 } };

function rowsOf(csv: string): string[][] {
  const rows: string[][] = [[]];
  for (const [, quoted, bare = '', end] of `${csv.trim()}\n`.matchAll(/(?:"((?:[^"]|"")*)"|([^,\r\n]*))(,|\r?\n)/g)) {
    rows.at(-1)?.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end !== ',') rows.push([]);
  }
  return rows.slice(0, -1);
}

function readPairs(path: string, { column, sameFrom }: { column: string; sameFrom: number }): Pair[] {
  const [head = [], ...rows] = rowsOf(readFileSync(path, 'utf8'));
  return rows.map((row, index) => {
    const [one, other, label] = ['sentence1', 'sentence2', column].map((name) => row[head.indexOf(name)]);
    if (one === undefined || other === undefined || !label || Number.isNaN(Number(label))) {
      throw new Error(`Row ${index + 1} of ${path} needs sentence1, sentence2 and a number under ${column}.`);
    }
    return { texts: [one, other], same: Number(label) >= sameFrom };
  });
}

/** False merges are rare, so every pair that is labelled different is scored, beside `samePairs` of the others. */
export function readSets(folder: string, draw: Draw, samePairs = Infinity): PairSet[] {
  return Object.entries(SETS).flatMap(([set, labels]) =>
    ['en', 'zh'].map((language) => {
      const all = readPairs(join(folder, set, `${language}-dev.csv`), labels);
      const half = drawn(all, draw);
      const chosen = [...half.filter(({ same }) => !same), ...half.filter(({ same }) => same).slice(0, samePairs)];
      return { name: `${set} ${language}`, all, chosen };
    }),
  );
}
