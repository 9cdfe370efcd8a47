import type { Services } from '../../../activities/services.ts';
import type { Queryable } from '../../../platform/db/database.ts';
import { readerOf } from '../../../platform/db/readers.ts';
import { type DayOrTime, instantOf } from '../../../platform/time/periods.ts';
import { SECOND } from '../../../workflows/rules/duration.ts';
import { type SearchQuery, searchNotes } from '../operations.ts';
import { parseQuery } from '../query.ts';
import { embedQuery } from '../query-vectors.ts';
import { queryWords } from '../search-terms.ts';
import { quoteMatch, type Rarities } from '../snippets.ts';
import { indexMessages } from './job.ts';
import type { FoundMessage } from './shape.ts';
import * as store from './store.ts';

const MOST_MESSAGES = 20;
const CATCH_UP_MS = 2 * SECOND;
/** The best by keywords, if it holds every word, goes ahead of a message that only means the like. */
const MEANING_WEIGHT = 0.8;
/** Something is always nearest. Below this cosine, or this share of the best score, it is beside the point. */
const [LEAST_SIMILARITY, LEAST_SHARE_OF_BEST] = [0.35, 0.25];

type Way = FoundMessage['matched'][number];
type Hit = store.MessageHit & { matched: Way[] };

/** So that the best is worth `top`, and the others their share of that. */
function scaled(hits: store.MessageHit[], top: number, way: Way): Hit[] {
  const best = Math.max(...hits.map(({ score }) => score));
  return hits.map((hit) => ({ ...hit, score: (top * hit.score) / best, matched: [way] }));
}

/** Best first, and the later of two that tie. */
function summed(hits: Hit[]): Hit[] {
  const sums = new Map<string, Hit>();
  for (const hit of hits) {
    const id = `${hit.conversation_id} ${hit.position}`;
    const { score = 0, matched = [] } = sums.get(id) ?? {};
    sums.set(id, { ...hit, score: score + hit.score, matched: [...new Set([...matched, ...hit.matched])] });
  }
  const least = LEAST_SHARE_OF_BEST * Math.max(...Array.from(sums.values(), ({ score }) => score));
  return [...sums.values()]
    .filter(({ score }) => score >= least)
    .sort((a, b) => b.score - a.score || +b.created_at - +a.created_at || b.position - a.position);
}

async function shown(tx: Queryable, hit: Hit, rarities: Rarities): Promise<FoundMessage[]> {
  const turns = await store.readAround(tx, hit);
  const neighbour = (position: number) => {
    const turn = turns.find((each) => each.position === position);
    return turn ? { role: turn.role, text: quoteMatch(turn.text, rarities).snippet } : null;
  };
  const { created_at, score, matched } = hit;
  return turns
    .filter(({ position }) => position === hit.position)
    .map((turn) => {
      const { passage, snippet } = quoteMatch(turn.text, rarities);
      return {
        ...{ ...turn, text: passage, partial: passage !== turn.text.trim(), snippet, created_at },
        ...{ score: Number(score.toPrecision(4)), matched },
        ...{ before: neighbour(turn.position - 1), after: neighbour(turn.position + 1) },
      };
    });
}

async function findMessages(services: Services, user: string, search: SearchQuery, byMeaning: boolean) {
  const none = { messages: [], indexed: true };
  if (search.cursor || search.tags?.length || (search.project && !search.orNoProject)) return none;
  if (!(await store.hasConversations(services.db, user))) return none;
  const { zone } = await readerOf(services.db, user, services.settings.timezone);
  const query = await parseQuery(search.query, { now: new Date(), zone });
  if (query.tags.length + query.paths.length > 0) return none;

  const indexed = await indexMessages(services, user, AbortSignal.timeout(CATCH_UP_MS)).catch((error) => {
    services.log.debug({ error }, 'Recent messages could not be indexed before a search.');
    return false;
  });
  const embedded = byMeaning && query.topic ? (await embedQuery(services, user, query.text)).embedded : [];
  const limit = Math.min(search.limit ?? MOST_MESSAGES, MOST_MESSAGES);
  const filterFor = (...periods: Pick<SearchQuery, 'since' | 'until'>[]): store.MessageFilter => {
    const instants = (bounds: (DayOrTime | undefined)[]) => bounds.flatMap((at) => (at ? instantOf(at, zone) : []));
    const [since, until] = [instants(periods.map(({ since }) => since)), instants(periods.map(({ until }) => until))];
    return { user, since, until, phrases: query.phrases, exclusions: query.exclusions };
  };

  const messages = await services.db.snapshot(async (tx) => {
    const rarities = new Map<string, number>();
    async function find(text: string, filter: store.MessageFilter): Promise<Hit[]> {
      const words = await store.weighInMessages(tx, user, queryWords(text));
      for (const { word, rarity } of words) rarities.set(word, rarity);
      const holding = await store.messagesByKeywords(tx, words, filter);
      const hits = scaled(holding, Math.max(...holding.map(({ coverage }) => coverage)), 'keywords');
      for (const each of embedded) {
        const near = await store.messagesByMeaning(tx, each, filter, LEAST_SIMILARITY);
        hits.push(...scaled(near, MEANING_WEIGHT, 'meaning'));
      }
      return hits;
    }
    // A time in a question may be when a thing was said, or what it was about. So it adds weight, and excludes nothing.
    const inPeriod = query.period && filterFor(search, query.period);
    const hits: Hit[] = query.topic
      ? [...(await find(query.text, filterFor(search))), ...(inPeriod ? await find(query.topic, inPeriod) : [])]
      : (inPeriod ? await store.latestMessages(tx, inPeriod, limit) : []).map((hit) => ({ ...hit, matched: [] }));
    const found: FoundMessage[] = [];
    for (const hit of summed(hits).slice(0, limit)) found.push(...(await shown(tx, hit, rarities)));
    return found;
  });
  return { messages, indexed };
}

/** Best first. Messages have no tag, path or project, and they all come with the first page. */
export async function searchMessages(services: Services, user: string, search: SearchQuery): Promise<FoundMessage[]> {
  return (await findMessages(services, user, search, true)).messages;
}

/** In two lists, so that whoever reads `items` meets only notes. */
export async function searchNotesAndMessages(services: Services, user: string, search: SearchQuery) {
  const notes = await searchNotes(services, user, search);
  const { messages, indexed } = await findMessages(services, user, search, notes.mode !== 'keywords');
  const notices = [notes.notice, !indexed && 'Some messages are not indexed yet.'];
  return { ...notes, messages, notice: notices.filter(Boolean).join(' ') || null };
}
