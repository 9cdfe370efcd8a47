import { createHash } from 'node:crypto';

/** Each name has a stream of its own, so that timing in one part of the drill changes no other part's choices. */
export function randomOf(seed: number, name: string) {
  let drawn = 0;
  const next = () => createHash('sha256').update(`${seed} ${name} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least: number, most: number) => least + Math.floor(next() * (most - least + 1));
  return {
    between,
    chance: (share: number) => next() < share,
    pick: <T>(items: readonly T[]) => items[between(0, items.length - 1)],
    shuffled: <T>(items: readonly T[]) =>
      items
        .map((item) => ({ item, place: next() }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
  };
}

/** Each name, as many times as its weight. */
export const deckOf = (weights: Record<string, number>) =>
  Object.entries(weights).flatMap(([name, weight]) => Array<string>(weight).fill(name));
