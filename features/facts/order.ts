import type { Queryable } from '../../platform/db/database.ts';
import { readShortNotes, readSuccessions, type Succession } from './pairs-store.ts';
import { ADDITION, CHANGE, EVENT, FORMERLY, PAST_TENSE } from './phrases.ts';
import { isOfAnother, readWording, rivalryOf, termsOf, type Wording } from './rivalry.ts';

/** So many of the best notes are compared as they are found, so that the later leads before any job has run. */
const COMPARED = 10;
/** Notes that are this near to the best, in log-odds, match about equally well. */
const CLOSE = 3;

export interface Question {
  /** Without the words of its period. */
  text: string;
  /** It is a sentence, and not some words to look up. */
  isQuestion: boolean;
  period: { since: Date | undefined; until: Date | undefined } | undefined;
}

interface Scored {
  id: number;
  score: number;
}

const sharedTerms = (quote: string, asked: Set<string>) =>
  new Set(termsOf(quote).filter((term) => asked.has(term))).size;

/** Both say all that is asked, of the one who is asked about, and neither tells of a single event. */
function matchAlike(earlier: Wording, later: Wording, asked: Set<string>): boolean {
  const answers = ({ text, terms }: Wording) =>
    [...asked].every((term) => terms.has(term)) && (CHANGE.test(text) || !EVENT.test(text));
  return (
    asked.size > 1 && answers(earlier) && answers(later) && !isOfAnother(later, asked) && !ADDITION.test(later.text)
  );
}

async function compareBest(db: Queryable, user: string, question: Question, ranked: Scored[]) {
  const asked = new Set(termsOf(question.text));
  const best = ranked.slice(0, COMPARED);
  const near = new Set(best.filter(({ score }) => score >= (best[0]?.score ?? 0) - CLOSE).map(({ id }) => id));
  const notes = await readShortNotes(
    db,
    user,
    best.map(({ id }) => id),
  );
  const read = notes.flatMap((note) => {
    const wording = readWording(note.quote, user, note.topic);
    return wording ? { ...note, wording } : [];
  });
  const successions = read.flatMap((earlier) =>
    read.flatMap((later): Succession | [] => {
      if (later.saidAt <= earlier.saidAt || later.project !== earlier.project) return [];
      const isLikely = rivalryOf(earlier.wording, later.wording) === 'markable';
      const isClose =
        question.isQuestion && near.has(earlier.id) && near.has(later.id) && later.importance >= earlier.importance;
      if (!isLikely && !(isClose && matchAlike(earlier.wording, later.wording, asked))) return [];
      return {
        ...{ earlier: { note: earlier.key, quote: earlier.quote }, earlierId: earlier.id, from: earlier.saidAt },
        ...{ later: { note: later.key, quote: later.quote }, laterId: later.id, to: later.saidAt },
        state: isLikely ? 'likely' : 'close',
      };
    }),
  );
  return { successions, short: new Set(notes.map(({ id }) => id)) };
}

/**
 * The changes that bear on a question, among these notes and conversations and on from them. A changed line of a long
 * note counts only if it is what was asked about, and a change that is not marked only if both sides match.
 */
export async function findSuccessions(
  db: Queryable,
  user: string,
  question: Question,
  ranked: Scored[],
  conversations: string[] = [],
) {
  const asked = new Set(termsOf(question.text));
  const stored = await readSuccessions(
    db,
    user,
    ranked.map(({ id }) => id),
    conversations,
  );
  const { successions: fresh, short } = await compareBest(db, user, question, ranked);
  const isStored = (pair: Succession) =>
    stored.some(({ earlierId, laterId }) => earlierId === pair.earlierId && laterId === pair.laterId);
  const isOfThePast = PAST_TENSE.test(question.text) && !question.period && !FORMERLY.test(question.text);
  const open = [...stored, ...fresh.filter((pair) => !isStored(pair))].filter(
    ({ state, later }) =>
      state === 'marked' || (state !== 'cleared' && !isOfThePast && sharedTerms(later.quote, asked) > 0),
  );
  const isAsked = (id: number | null, quote: string) =>
    short.has(id ?? 0) || sharedTerms(quote, asked) >= Math.max(1, asked.size / 2);
  const bearing = new Set(
    open.filter((pair) => isAsked(pair.earlierId, pair.earlier.quote) || isAsked(pair.laterId, pair.later.quote)),
  );
  for (const { later } of bearing) for (const next of open) if (next.earlier.quote === later.quote) bearing.add(next);
  return [...bearing];
}

/** Whether the question is about the time before this change. */
export function asksBefore({ text, period }: Question, { from, to }: Pick<Succession, 'from' | 'to'>): boolean {
  if (!period) return FORMERLY.test(text);
  return period.until !== undefined && from < period.until && to >= period.until;
}

export interface Link<T> {
  earlier: T;
  later: T;
  succession: Succession;
}

/**
 * Puts what held at the time in question just ahead of what it replaced, or of what has replaced it since. `behind` has
 * each that does not hold then.
 */
export function currentFirst<T>(
  ranked: T[],
  links: Link<T>[],
  question: Question,
): { ordered: T[]; behind: Map<T, Link<T>> } {
  const newestFirst = links.toSorted(
    (a, b) => +b.succession.to - +a.succession.to || +b.succession.from - +a.succession.from,
  );
  const { until } = question.period ?? {};
  const [ordered, entered, behind] = [[] as T[], new Set<T>(), new Map<T, Link<T>>()];
  function place(item: T): void {
    if (entered.has(item)) return;
    entered.add(item);
    const following: T[] = [];
    for (const link of newestFirst) {
      const isBefore = asksBefore(question, link.succession);
      if (!isBefore && until && link.succession.to >= until) continue;
      const [leader, follower] = isBefore ? [link.earlier, link.later] : [link.later, link.earlier];
      if (item === leader && isBefore) following.push(follower);
      if (item !== follower) continue;
      if (link.succession.state !== 'close') behind.set(item, link);
      place(leader);
    }
    ordered.push(item);
    following.forEach(place);
  }
  ranked.forEach(place);
  return { ordered, behind };
}
