import type { Queryable } from '../../platform/db/database.ts';
import { mentionsIn } from '../graph/index.ts';
import { readHolders } from './candidates-store.ts';
import { type QuotedNote, quoteHits } from './passages.ts';
import { byRank, type Ranked } from './ranking.ts';
import type { Reading } from './reading.ts';
import { plainWords, termOf } from './search-terms.ts';
import { scoreByMeaning } from './vectors-store.ts';

/** So many of the best notes each lead to one more, by at most so many names. */
const [FIRST_STEPS, MOST_NAMES] = [2, 8];
/** A name that more notes hold singles out none. */
const MOST_HOLDERS = 12;
/** The second note follows this far behind the first. */
const BEHIND = 1.5;

/** The terms of each name that the graph would find at the note's match, and that the question does not hold. */
function namesIn({ filter, words }: Reading, note: QuotedNote | undefined): number[][] {
  if (!note || note.index_only) return [];
  const labels = mentionsIn(note.passage)
    .filter(({ doubtful, label }) => !doubtful && note.snippet.includes(label))
    .map(({ label }) => label);
  return Array.from(new Set(labels), plainWords)
    .filter((name) => name.some((part) => !words.some(({ word }) => word === part)))
    .slice(0, MOST_NAMES)
    .map((name) => name.map((part) => termOf(filter.user, part)));
}

/**
 * The best note may only say who or what is meant, as "a boat called Petrel" does. Of the few other notes with that
 * name, the one that is nearest to the question comes close behind it.
 */
export async function takeSecondStep(tx: Queryable, reading: Reading, ranked: Ranked[]): Promise<Ranked[]> {
  const { filter, words, vectors } = reading;
  const firsts = ranked.slice(0, FIRST_STEPS);
  const notes = await quoteHits(tx, filter.user, words, firsts);
  const hits = new Map(ranked.map((hit) => [hit.id, hit]));
  for (const first of firsts) {
    const holders = await readHolders(tx, filter, namesIn(reading, notes.get(first.id)), MOST_HOLDERS);
    const others = holders.filter(({ id }) => !firsts.some((hit) => hit.id === id));
    const ids = others.length > 1 ? others.map(({ id }) => id) : [];
    const nearness = new Map<number, number>();
    for (const vector of vectors) {
      for (const { id, score } of await scoreByMeaning(tx, vector, ids)) nearness.set(id, score);
    }
    const scoreOf = (id: number) => (nearness.size > 0 ? nearness.get(id) : hits.get(id)?.score) ?? 0;
    const [second] = others.map((note) => ({ ...note, score: scoreOf(note.id) })).sort(byRank);
    if (!second) continue;
    const known = hits.get(second.id) ?? { ...second, score: -Infinity, matched: [], chunkHash: null };
    const score = Math.max(first.score - BEHIND, first.score / 2);
    if (known.score < score) hits.set(second.id, { ...known, score, matched: [...known.matched, 'names'] });
  }
  return [...hits.values()].sort(byRank);
}
