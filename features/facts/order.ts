import type { Queryable } from '../../platform/db/database.ts';
import { readShortNotes, readSuccessions, type ShortNote, type Succession } from './pairs-store.ts';
import { ADDITION, CHANGE, EVENT, FORMERLY, PAST_TENSE } from './phrases.ts';
import { isOfAnother, plainly, readWording, rivalryOf, termsOf, type Wording, weightOf } from './rivalry.ts';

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

/** The later says all that the earlier does of what is asked, of the same subject, and neither tells of a single event. */
function matchAlike(earlier: Wording, later: Wording, asked: Set<string>): boolean {
  const answered = [...asked].filter((term) => earlier.terms.has(term));
  const isState = ({ text }: Wording) => CHANGE.test(text) || !EVENT.test(text) || /\b(?:is|are)\b/.test(text);
  const isWhole = answered.length > asked.size / 2 || answered.length === asked.size - 1;
  if (weightOf(answered) < 1 || !isWhole || answered.some((term) => !later.terms.has(term))) return false;
  return isState(earlier) && isState(later) && !isOfAnother(later, asked) && !ADDITION.test(later.text);
}

/** Pairs among the best short notes, by their wording and by how alike they match. */
function compareBest(notes: ShortNote[], user: string, question: Question, asked: Set<string>, ranked: Scored[]) {
  const near = ranked.filter(({ score }) => score >= (ranked[0]?.score ?? 0) - CLOSE).map(({ id }) => id);
  const read = notes.flatMap((note) => {
    const wording = readWording(note.quote, user, note.topic);
    return wording ? { ...note, wording } : [];
  });
  return read.flatMap((earlier) =>
    read.flatMap((later): Succession | [] => {
      if (later.saidAt <= earlier.saidAt || later.project !== earlier.project) return [];
      const rivalry = rivalryOf(earlier.wording, later.wording);
      const isClose =
        question.isQuestion &&
        earlier.id === near[0] &&
        near.includes(later.id) &&
        later.importance >= earlier.importance;
      const isRunnerUp = rivalry !== undefined && later.id === near[1];
      if (rivalry !== 'markable' && !(isClose && (isRunnerUp || matchAlike(earlier.wording, later.wording, asked))))
        return [];
      return {
        ...{ earlier: { note: earlier.key, quote: earlier.quote }, earlierId: earlier.id, from: earlier.saidAt },
        ...{ later: { note: later.key, quote: later.quote }, laterId: later.id, to: later.saidAt },
        state: rivalry === 'markable' ? 'likely' : 'close',
      };
    }),
  );
}

/**
 * The changes that bear on a question, among these notes and conversations and on from them. A changed line of a long
 * note counts only if it is what was asked about, and a guess only if both sides match.
 */
export async function findSuccessions(
  db: Queryable,
  user: string,
  question: Question,
  ranked: Scored[],
  conversations: string[] = [],
) {
  const asked = new Set(termsOf(plainly(question.text, user)));
  const matches = (quote: string) => new Set(termsOf(plainly(quote, user)).filter((term) => asked.has(term))).size;
  const ids = ranked.map(({ id }) => id);
  const [stored, short] = [
    await readSuccessions(db, user, ids, conversations),
    await readShortNotes(db, user, ids.slice(0, COMPARED)),
  ];
  const isNew = (pair: Succession) =>
    !stored.some(({ earlierId, laterId }) => earlierId === pair.earlierId && laterId === pair.laterId);
  const isOfThePast = PAST_TENSE.test(question.text) && !question.period && !FORMERLY.test(question.text);
  const open = [...stored, ...compareBest(short, user, question, asked, ranked).filter(isNew)].filter(
    ({ state, later }) => {
      if (state === 'marked' || state === 'cleared') return state === 'marked';
      return !isOfThePast && (state !== 'guessed' || matches(later.quote) > 0);
    },
  );
  const isAsked = (id: number | null, quote: string) =>
    short.some((note) => note.id === id) || matches(quote) >= Math.max(1, asked.size / 2);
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
