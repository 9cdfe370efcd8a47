import type { Queryable } from '../../platform/db/database.ts';
import { plainText } from '../../platform/markdown/plain-text.ts';
import { findReplacements, type Replacement } from '../facts/index.ts';
import {
  centreOn,
  type Entity,
  grouped,
  mentionFinder,
  quoter,
  readAround,
  readEntities,
  seenText,
  sentencesOf,
} from '../graph/index.ts';
import { type MentioningNote, readMentioningNotes, readSummary, type Source } from './page-store.ts';

/** Of the facts that hold, and again of those that have ended. */
const MOST_FACTS = 100;
const [MOST_FACTS_OF_A_NOTE, MOST_RELATED, MOST_QUOTES] = [30, 50, 5];

export interface Fact {
  text: string;
  valid_from: Date;
  valid_to: Date | null;
  evidence: Source[];
  replaced_by: Replacement['by'] | null;
}

interface Sentence extends Source {
  from: MentioningNote;
}

const textOf = (quote: string) => plainText(quote).replace(/\s+/g, ' ');

/** The sentences that name the entity, and in its own note any. A name by itself, as in a list of links, states nothing. */
function sentencesAbout(from: MentioningNote): Sentence[] {
  const quotes = from.chunks.flatMap((chunk) => {
    const places = from.isSubject
      ? sentencesOf(chunk).map(({ start }) => ({ start, end: start + 1 }))
      : from.names.flatMap(mentionFinder(seenText(chunk))).sort((a, b) => a.start - b.start);
    const quoteAround = quoter(chunk);
    return places.flatMap((place) => quoteAround(place) ?? []);
  });
  const isName = (text: string) =>
    from.names.some((name) => text.length <= name.length + 1 && text.toLowerCase().includes(name.toLowerCase()));
  return [...new Set(quotes)]
    .filter((quote) => !/^#{1,6} /.test(quote) && /\p{L}/u.test(textOf(quote)) && !isName(textOf(quote)))
    .slice(0, MOST_FACTS_OF_A_NOTE)
    .map((quote) => ({ note: from.key, quote, from }));
}

/** Those that hold first, each half newest first. What replaced a fact is one too, even where it only says "she". */
async function factsOf(db: Queryable, user: string, sentences: Sentence[]): Promise<Fact[]> {
  const facts: Fact[] = [];
  const seen = new Set(sentences.map(({ note, quote }) => `${note}\n${quote}`));
  let round = sentences.map(({ note, quote, from }) => ({ note, quote, since: from.createdAt }));
  while (round.length > 0) {
    const marks = await findReplacements(db, user, round);
    for (const [at, { note, quote, since }] of round.entries()) {
      const mark = marks[at];
      const [valid_from, valid_to] = [mark?.valid_from ?? since, mark?.valid_to ?? null];
      facts.push({
        text: textOf(quote),
        valid_from,
        valid_to,
        evidence: [{ note, quote }],
        replaced_by: mark?.by ?? null,
      });
    }
    round = marks.flatMap((mark) => {
      const key = `${mark?.by.note}\n${mark?.by.quote}`;
      return mark?.by.note && !seen.has(key) && seen.add(key)
        ? { note: mark.by.note, quote: mark.by.quote, since: mark.valid_to }
        : [];
    });
  }
  const joined = [...grouped(facts, ({ text, valid_to }) => `${Number(valid_to)} ${text}`).values()].flatMap((same) => {
    const [first] = same.toSorted((a, b) => Number(a.valid_from) - Number(b.valid_from));
    return first ? { ...first, evidence: same.flatMap(({ evidence }) => evidence).slice(0, MOST_QUOTES) } : [];
  });
  const newest = (some: Fact[]) =>
    some.sort((a, b) => Number(b.valid_to ?? b.valid_from) - Number(a.valid_to ?? a.valid_from)).slice(0, MOST_FACTS);
  return [...newest(joined.filter(({ valid_to }) => !valid_to)), ...newest(joined.filter(({ valid_to }) => valid_to))];
}

export async function readFacts(db: Queryable, user: string, id: number) {
  const notes = await readMentioningNotes(db, user, id);
  const sentences = notes.flatMap(sentencesAbout);
  return { notes, sentences, facts: await factsOf(db, user, sentences) };
}

interface Tie extends Source {
  id: number;
  relation: string;
  outgoing: boolean;
}

/** The entities that are named in the same sentences. */
function companions(sentences: Sentence[]): Tie[] {
  return sentences.flatMap(({ note, quote, from }) => {
    const [lower, find] = [quote.toLowerCase(), mentionFinder(seenText(quote))];
    return from.others
      .filter(({ label }) => lower.includes(label.toLowerCase()) && find(label).length > 0)
      .map(({ id }) => ({ id, relation: 'mentioned_with', outgoing: true, note, quote }));
  });
}

/** Everything that the notes say of an entity, each line with its quote. */
export async function readPage(db: Queryable, user: string, entity: Entity) {
  const { notes, sentences, facts } = await readFacts(db, user, entity.id);
  const around = await readAround(db, user, centreOn([entity]));
  const nodes = new Map(around.nodes.map((node) => [node.id, node]));
  const { edges } = around;
  const stated = edges.flatMap(({ source, relation, target, evidence }): Tie[] => {
    const outgoing = source === entity.node;
    const id = nodes.get(outgoing ? target : source)?.entity;
    return id === undefined || relation === 'mentions'
      ? []
      : evidence.map((each) => ({ ...each, id, relation, outgoing }));
  });
  const ties = [...stated, ...companions(sentences).filter(({ id }) => !stated.some((tie) => tie.id === id))];
  const others = new Map(
    (await readEntities(db, user, [...new Set(ties.map(({ id }) => id))])).map((each) => [each.id, each]),
  );
  const ended = facts.filter(({ valid_to }) => valid_to !== null);
  const endOf = ({ note, quote }: Source) =>
    ended.find(({ evidence }) => evidence.some((each) => each.note === note && quote.includes(each.quote)))?.valid_to ??
    null;

  const related = [...grouped(ties, ({ id, relation, outgoing }) => `${id} ${relation} ${outgoing}`).values()]
    .flatMap((same) => {
      const [tie, other] = [same[0], others.get(same[0]?.id ?? 0)];
      if (!tie || !other || other.hidden) return [];
      const holding = same.filter((each) => endOf(each) === null);
      const evidence = (holding.length > 0 ? holding : same)
        .slice(0, MOST_QUOTES)
        .map(({ note, quote }) => ({ note, quote }));
      const { id, name, kind } = other;
      return {
        id,
        name,
        kind,
        relation: tie.relation,
        outgoing: tie.outgoing,
        valid_to: holding.length > 0 ? null : endOf(tie),
        evidence,
      };
    })
    .sort((a, b) => Number(a.valid_to !== null) - Number(b.valid_to !== null))
    .slice(0, MOST_RELATED);

  const quotes = new Map<string, string>();
  const incoming = edges.filter(({ target }) => target === entity.node).flatMap(({ evidence }) => evidence);
  for (const { note, quote } of [...sentences, ...incoming]) if (!quotes.has(note)) quotes.set(note, quote);
  for (const { key } of notes) if (!quotes.has(key)) quotes.set(key, '');

  // A statement of the summary lasts only as long as all that it cites holds.
  const holds = ({ note, quote }: Source) =>
    facts.some(
      ({ valid_to, evidence }) => !valid_to && evidence.some((each) => each.note === note && each.quote === quote),
    );
  const summary = (await readSummary(db, entity.id)).filter(({ evidence }) => evidence.every(holds));
  return {
    summary: summary.length > 0 ? summary : null,
    facts,
    related,
    notes: [...quotes].slice(0, MOST_FACTS).map(([note, quote]) => ({ note, quote })),
  };
}
