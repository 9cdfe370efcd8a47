import { cell } from './state.ts';

export type Query = Record<string, string | undefined>;

/** Where the page is, as `#/view?name=value`. It follows the `#`, so no key or search reaches a log. */
function read(): { view: string; query: Query } {
  const [, view = '', query] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view, query: Object.fromEntries(new URLSearchParams(query)) };
}

export const place = cell(read());
addEventListener('hashchange', () => place.set(read()));

/** A link keeps the user whom the operator has chosen. */
export function href(view: string, query: Query = {}): string {
  const given = Object.entries({ user: place.get().query.user, ...query }).filter(([, value]) => value);
  return `#/${view}${given.length > 0 ? `?${new URLSearchParams(given as string[][])}` : ''}`;
}

/** This place with some changes, as a new step in the history. */
export const here = (changes: Query) => href(place.get().view, { ...place.get().query, ...changes });

/** Where in a note to open it: at a sentence, at a heading or `^block`, or at a line from 1. */
export type Spot = Partial<Record<'quote' | 'part' | 'line', string | undefined>>;

const LONGEST_QUOTE = 400;

/** Among the notes, the list beside them stays as it is. */
export function noteHref(key: string, spot: Spot = {}): string {
  const { view, query } = place.get();
  const list = view === 'notes' && { q: query.q, 'more-notes': query['more-notes'] };
  return href('notes', { ...list, key, ...spot, quote: spot.quote?.slice(0, LONGEST_QUOTE) });
}

export const entityHref = (id: number) => href('entities', { id: String(id) });

export function go(view: string, query?: Query): void {
  location.hash = href(view, query);
}

/** Leaves no trace in the history. */
export function amend(changes: Query): void {
  history.replaceState(history.state, '', here(changes));
  place.set(read());
}

/** How often a list's "Show more" has been pressed, and a way to press it. */
export function usePresses(list: string): [presses: number, press: () => void] {
  const presses = Number(place.use().query[`more-${list}`]) || 0;
  return [presses, () => amend({ [`more-${list}`]: String(presses + 1) })];
}
