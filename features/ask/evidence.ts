import type { Services } from '../../activities/services.ts';
import { ModelUnavailable } from '../../models/errors.ts';
import type { Citation } from '../../platform/db/notes.ts';
import { readerOf } from '../../platform/db/readers.ts';
import { contentWords } from '../../platform/text/words.ts';
import { currentFirst, findSuccessions, versionLine, versionsThen } from '../facts/index.ts';
import {
  readQuestion,
  type SearchResult,
  searchNotesAndMessages,
  type WeighedQuestion,
  weighQuestion,
} from '../search/index.ts';
import { judgesFor } from './judging.ts';
import {
  nearBest,
  type Passage,
  quoteOf,
  quotesFrom,
  rankSentences,
  type Scored,
  type Sentence,
  sentencesIn,
} from './quotes.ts';
import { noteIdsOf, stillQuotable } from './store.ts';

const [MOST_NOTES, MOST_MESSAGES] = [6, 3];
/** A search's scores have already counted the words that the sentences' will. */
const SEARCH_WEIGHT = 0.5;

export interface Evidence {
  /** Best first. */
  quotes: Citation[];
  /** They did not hold at the time in question, and follow the quote that did. */
  outdated: Set<string>;
  /** What the best quote's memory said at the time in question, if it has been written over since. */
  history?: string | undefined;
  notices: string[];
}

function isAt(sentence: Sentence, { note, conversation, position, quote }: Citation): boolean {
  const [{ origin }, own] = [sentence.passage, quoteOf(sentence)];
  const isThere = origin.note === note && origin.conversation === conversation && origin.position === position;
  return isThere && (quote.includes(own) || own.includes(quote));
}

/** What held at the time in question goes first, whether or not it shares a word with the question. */
async function inTimeOrder({ db }: Services, user: string, question: WeighedQuestion, ranked: Scored[]) {
  const chosen: Sentence[] = nearBest(ranked);
  const origins = chosen.map(({ passage }) => passage.origin);
  const ids = await noteIdsOf(
    db,
    user,
    origins.flatMap(({ note }) => note ?? []),
  );
  const conversations = origins.flatMap(({ conversation }) => conversation ?? []);
  const successions = await findSuccessions(
    db,
    user,
    question,
    ids.map((id) => ({ id, score: 0 })),
    conversations,
  );

  const known: Sentence[] = [...ranked];
  function sentenceAt(citation: Citation): Sentence | undefined {
    const { quote, ...origin } = citation;
    const find = () => known.find((sentence) => isAt(sentence, citation));
    if (!find()) known.push(...sentencesIn({ origin, title: null, text: quote, behind: 0 }));
    return find();
  }
  const links = successions.flatMap((succession) => {
    const [earlier, later] = [sentenceAt(succession.earlier), sentenceAt(succession.later)];
    return earlier && later ? { earlier, later, succession } : [];
  });
  const { ordered, behind } = currentFirst(chosen, links, question);
  const replaced = links.filter(({ succession }) => succession.state === 'marked').map(({ earlier }) => earlier);
  // A mark is sure enough to leave the old fact out. It never comes along as a neighbour, without its successor.
  const shown = ordered.filter(
    (sentence) => !(behind.get(sentence)?.earlier === sentence && replaced.includes(sentence)),
  );
  const quotes = quotesFrom(
    shown,
    ranked.filter((sentence) => !replaced.includes(sentence) && !behind.has(sentence)),
  );
  const lacking = links
    .filter(({ earlier }) => replaced.includes(earlier) && quotes.some(({ quote }) => quote.includes(quoteOf(earlier))))
    .map(({ succession }) => succession.later)
    .filter((later) => !quotes.some(({ quote }) => quote.includes(later.quote)));
  const isOutdated = ({ quote }: Citation) => [...behind.keys()].some((sentence) => quote.includes(quoteOf(sentence)));
  return {
    quotes: [...quotes, ...lacking],
    outdated: new Set([...quotes.filter(isOutdated), ...lacking].map(({ quote }) => quote)),
  };
}

/** The sentences that answer a question best, or none where the notes do not say. It needs no chat model. */
export async function findEvidence(
  services: Services,
  user: string,
  query: string,
  project: string | undefined,
  signal: AbortSignal,
): Promise<Evidence> {
  const scope = { project, orNoProject: true, forAgent: true, forPrompt: true };
  const { items, messages, notice } = await searchNotesAndMessages(services, user, {
    ...scope,
    query,
    limit: MOST_NOTES,
    signal,
  });
  const { zone } = await readerOf(services.db, user, services.settings.timezone);
  const question = await weighQuestion(services.db, user, await readQuestion(query, zone));
  const isTimely = ({ matched }: SearchResult) => matched.includes('time');
  const notes = items.slice(0, 1).some(isTimely) ? items.filter(isTimely) : items;
  const passages: Passage[] = [
    ...notes.map(({ key, title, passage, score }) => ({
      ...{ origin: { note: key }, title, text: passage },
      behind: SEARCH_WEIGHT * ((items[0]?.score ?? 0) - score),
    })),
    ...messages.slice(0, MOST_MESSAGES).map(({ conversation, position, text }, place) => ({
      ...{ origin: { note: null, conversation, position }, title: null, text },
      behind: SEARCH_WEIGHT * (place + 1),
    })),
  ];

  const notices = notice ? [notice] : [];
  async function rank(): Promise<Scored[]> {
    // A question that is only a time is answered by how that time's notes begin.
    if (question.text === '')
      return passages.flatMap((passage) => sentencesIn(passage).slice(0, 1)).map((first) => ({ ...first, score: 0 }));
    // Of "What did we decide on Monday?", the time is most of the question.
    const isMostlyTime = notes.some(isTimely) && contentWords(question.text).length <= 1;
    for (const judge of judgesFor(services, question.text, passages[0]?.text ?? '', signal)) {
      try {
        return await rankSentences(
          passages,
          question.text,
          question.coverage,
          isMostlyTime ? { ...judge, suffices: () => true } : judge,
        );
      } catch (error) {
        if (!(error instanceof ModelUnavailable)) throw error;
        if (!notices.join().includes(error.message)) notices.push(error.message);
      }
    }
    return [];
  }
  const ranked = passages.length > 0 ? await rank() : [];
  if (ranked.length === 0) return { quotes: [], outdated: new Set(), notices };
  const { quotes, outdated } = await inTimeOrder(services, user, question, ranked);
  const [version] = (await versionsThen(services.db, user, question, [quotes[0]?.note ?? ''])).values();
  const history = version && versionLine(version, zone);
  return { quotes: await stillQuotable(services.db, user, quotes), outdated, history, notices };
}
