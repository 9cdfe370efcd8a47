import type { Queryable } from '../../platform/db/database.ts';
import { type Outline, REACH, readOutlines, readSittings } from './candidates-store.ts';
import { findByKeywords, scoreByKeywords } from './keywords-store.ts';
import { type Hit, type KeywordScore, leastNear, type MeaningScore } from './ranking.ts';
import type { Reading } from './reading.ts';
import { inPeriod } from './results-store.ts';
import { findByMeaning, scoreByMeaning } from './vectors-store.ts';

/** So many come from keywords and from meaning, and as many again from within a time that the query names. */
export const POOL = 50;
/** A note that was written just after the time may still tell of it. */
const TIMELINESS = [1, 0.6];

/** A note that may answer, and all that speaks for it. */
export interface Candidate extends Omit<Outline, 'within'> {
  keywords?: KeywordScore | undefined;
  meaning?: (MeaningScore & { model: string; near: boolean }) | undefined;
  /** From 0 to 1. */
  timeliness: number;
  neighbours: number[];
  previous?: number | undefined;
}

const idsOf = (hits: { id: number }[]) => hits.map(({ id }) => id);

/** The candidates of one search. However a note comes in, it is scored by every signal, and only once. */
export class Pool {
  readonly candidates = new Map<number, Candidate>();
  readonly #keywords = new Map<number, KeywordScore>();
  readonly #meanings = new Map<number, Candidate['meaning']>();
  readonly #leastNear = new Map<string, number>();
  readonly #tx: Queryable;
  readonly #reading: Reading;

  constructor(tx: Queryable, reading: Reading) {
    [this.#tx, this.#reading] = [tx, reading];
  }

  #noteMeanings(model: string, scores: MeaningScore[]): void {
    const least = this.#leastNear.get(model) ?? leastNear(scores, this.#reading.isQuestion);
    this.#leastNear.set(model, least);
    for (const score of scores) this.#meanings.set(score.id, { ...score, model, near: score.score >= least });
  }

  async add(ids: number[], hits: Hit[] = []): Promise<void> {
    const { filter, words, vectors, periods } = this.#reading;
    const fresh = [...new Set(ids)].filter((id) => !this.candidates.has(id));
    if (fresh.length === 0) return;
    const lacking = (scores: Map<number, unknown>) => fresh.filter((id) => !scores.has(id));
    for (const score of await scoreByKeywords(this.#tx, words, lacking(this.#keywords)))
      this.#keywords.set(score.id, score);
    for (const vector of vectors) {
      this.#noteMeanings(vector.model, await scoreByMeaning(this.#tx, vector, lacking(this.#meanings)));
    }
    // A hit's importance counts its duplicates too.
    const importances = new Map(hits.map(({ id, importance }) => [id, importance]));
    for (const { within, ...note } of await readOutlines(this.#tx, filter.user, fresh, periods)) {
      this.candidates.set(note.id, {
        ...note,
        importance: importances.get(note.id) ?? note.importance,
        keywords: this.#keywords.get(note.id),
        meaning: this.#meanings.get(note.id),
        timeliness: TIMELINESS[within.indexOf(true)] ?? 0,
        neighbours: [],
      });
    }
  }

  /** Adds the best by keywords, which are given, by meaning, and by either within the time. */
  async addMatches(byKeywords: (Hit & KeywordScore)[]): Promise<void> {
    const { filter, words, vectors, periods } = this.#reading;
    const timely = periods.slice(-1).map((period) => ({
      ...filter,
      conditions: [...filter.conditions, inPeriod(filter.user, period)],
    }));
    const keywords = [...byKeywords];
    for (const each of timely) keywords.push(...(await findByKeywords(this.#tx, words, each, POOL, POOL)));
    for (const hit of keywords) this.#keywords.set(hit.id, hit);
    const hits: Hit[] = [...keywords];
    for (const vector of vectors) {
      for (const each of [filter, ...timely]) {
        const nearest = await findByMeaning(this.#tx, vector, each, POOL);
        this.#noteMeanings(vector.model, nearest);
        hits.push(...nearest.filter(({ id }) => each !== filter || this.#meanings.get(id)?.near));
      }
    }
    await this.add(idsOf(hits), hits);
  }

  /** Adds the notes that were written just before and after these. */
  async addNeighbours(of: Hit[]): Promise<void> {
    const sittings = await readSittings(this.#tx, this.#reading.filter, idsOf(of));
    await this.add(sittings.flat());
    for (const sitting of sittings) {
      for (const [at, id] of sitting.entries()) {
        const note = this.candidates.get(id) as Candidate;
        note.neighbours.push(...sitting.slice(Math.max(0, at - REACH), at + REACH + 1));
        note.previous ??= sitting[at - 1];
      }
    }
  }
}
