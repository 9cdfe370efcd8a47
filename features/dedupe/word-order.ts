import type { Term } from '../../platform/text/terms.ts';

const PERSON = /^(?:i|you|he|she|we|they|[我你他她])$/;

/** Where each term stands in the other text, for the terms that both have equally often. */
function placesOf(one: Term[], other: Term[]): number[] {
  const placesIn = (terms: Term[]) => {
    const places = new Map<string, number[]>();
    for (const [place, { text }] of terms.entries()) places.set(text, [...(places.get(text) ?? []), place]);
    return places;
  };
  const [ours, theirs] = [placesIn(one), placesIn(other)];
  return one.flatMap(({ text }, place) => {
    const [here = [], there = []] = [ours.get(text), theirs.get(text)];
    return here.length === there.length ? (there[here.indexOf(place)] ?? []) : [];
  });
}

const isRising = (places: number[]) => places.every((place, index) => index === 0 || place > (places[index - 1] ?? 0));

/** Whether two terms have changed sides around a third, as in "flights from Oslo to Rome". */
function hasSwap(places: number[]): boolean {
  let [highest, middle] = [-1, -1];
  for (const place of places) {
    if (place < middle) return true;
    if (place < highest) middle = place;
    else highest = place;
  }
  return false;
}

/** Whether one phrase has moved from the start to the end, and nothing else has: "Before a release, run the tests". */
function isRotation(places: number[]): boolean {
  const cut = places.indexOf(Math.min(...places));
  return cut >= 2 && places.length - cut >= 2 && isRising([...places.slice(cut), ...places.slice(0, cut)]);
}

/** Whether the same words may have taken other roles. A date may stand anywhere. */
export function changesOrder(one: Term[], other: Term[]): boolean {
  const placesAmong = (counts: (term: Term) => boolean) => placesOf(one.filter(counts), other.filter(counts));
  const passives = (terms: Term[]) => terms.filter(({ text }) => text === 'by' || text === '被').length;
  const all = placesAmong(({ kind, text }) => kind !== 'date' && !/^(?:an?|the)$/.test(text));
  if (hasSwap(all) || passives(one) !== passives(other)) return true;
  return (
    !isRising(placesAmong(({ kind, text }) => (kind !== 'date' && kind !== 'filler') || PERSON.test(text))) &&
    !isRotation(all)
  );
}
