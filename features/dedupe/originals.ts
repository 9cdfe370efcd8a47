export interface Relative {
  id: number;
  /** Its `textHash`. */
  hash: string;
}

/**
 * The original of each duplicate, given a user's notes from oldest to newest and the pairs of texts that the model
 * found the same. A note only ever goes to an original that it equals or was itself compared with: likeness is not
 * passed along, and no chain can form.
 */
export function originalsOf(notes: Relative[], same: [string, string][]): Map<number, number> {
  const alike = new Map<string, string[]>();
  for (const [one, other] of same.flatMap((pair) => [pair, pair.toReversed() as typeof pair])) {
    alike.set(one, [...(alike.get(one) ?? []), other]);
  }
  const originals = new Map<string, { id: number; place: number }>();
  const marks = new Map<number, number>();
  for (const [place, { id, hash }] of notes.entries()) {
    const found = [hash, ...(alike.get(hash) ?? [])].flatMap((text) => originals.get(text) ?? []);
    const [oldest] = found.sort((a, b) => a.place - b.place);
    if (oldest) marks.set(id, oldest.id);
    else originals.set(hash, { id, place });
  }
  return marks;
}
