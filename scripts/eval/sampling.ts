import { createHash } from 'node:crypto';

export interface Draw {
  /** Prompts and checks are tuned on the first, third, fifth row and so on. The other rows are for reporting. */
  half: 'tune' | 'report';
  seed: number | string;
}

/** One half of the rows in a seeded order, so that a larger sample begins with the smaller one. */
export function drawn<Row>(rows: Row[], { half, seed }: Draw): Row[] {
  return rows
    .map((row, index) => ({ row, index, lot: createHash('sha256').update(`${seed} ${index}`).digest().readUInt32BE() }))
    .filter(({ index }) => index % 2 === (half === 'tune' ? 0 : 1))
    .sort((a, b) => a.lot - b.lot)
    .map(({ row }) => row);
}
