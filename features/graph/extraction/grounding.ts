import { BadAnswer } from '../../../models/errors.ts';
import { languageOf } from '../../../platform/text/support.ts';
import { isEntityName } from './entity-names.ts';
import {
  type Claims,
  ENTITY_KINDS,
  type ExtractedEntity,
  type ExtractedRelation,
  type Extraction,
  entityKey,
  GENERIC_KIND,
  GENERIC_RELATION,
  RELATIONS,
} from './extraction.ts';
import { mentionFinder, type Span } from './mentions.ts';
import { quoter } from './quotes.ts';
import { directionOf } from './relation-wording.ts';

/** Far more than the model is asked for. It matters only when a server ignores `format`. */
export const MAX_CLAIMS = 100;

/** Bounds the work of looking for a relation's wording. */
const MOST_MEETINGS = 10;

/** Markdown that a reader does not see as words: no evidence is taken from it. */
const UNSEEN = new RegExp(
  [
    /%%[\s\S]*?%%|<!--[\s\S]*?-->/, // comments
    /<\/?[a-z][a-z0-9-]*(?:\s[^<>\n]*)?\/?>/, // HTML tags
    /!\[\[[^[\]\n]*\]\]|!\[[^[\]\n]*(?=\]\()/, // embeds and images
    /(?<=\]\()(?:[^()\n]|\([^()\n]*\))*(?=\))/, // a link's destination
    /(?<=\[\[)[^[\]|\n]*(?=\|[^[\]\n]*\]\])/, // a wikilink's target, where an alias is shown
    /\b(?:[a-z][a-z0-9+]{1,15}:\/\/|www\.)[^\s<>)\]，。；、！？）」]+/, // URLs
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

interface Found extends Omit<ExtractedEntity, 'kind'> {
  mentions: Span[];
}

/**
 * Keeps the claims that the chunk supports, and finds their quotes. `shown` is the chunk as the model was given it.
 * A quote proves that the text names the things together. A relation keeps its type only where the words between its
 * ends state it, in the languages whose wordings are known.
 */
export function ground(claims: Claims, chunk: string, shown: string): Extraction {
  const listed = claims.entities.slice(0, MAX_CLAIMS);
  const stated = claims.relations.slice(0, MAX_CLAIMS);
  const inShown = mentionFinder(shown);
  const seen = chunk.replace(UNSEEN, (unseen) => '\0'.repeat(unseen.length));
  const inChunk = mentionFinder(seen);
  const quoteAround = quoter(chunk);

  const mentionsOf = (name: string) =>
    spellings(name)
      .map((spelling) => (inShown(spelling).length > 0 ? inChunk(spelling) : []))
      .find((mentions) => mentions.length > 0) ?? [];

  function find(name: string): Found | undefined {
    const mentions = mentionsOf(name);
    for (const mention of mentions) {
      const label = chunk.slice(mention.start, mention.end).replace(/\s+/g, ' ');
      const quote = isEntityName(label) && quoteAround(mention);
      if (quote && !isSentence(label, quote)) return { key: entityKey(label), label, quote, mentions };
    }
    return undefined;
  }

  const names = [...listed.map(({ name }) => name), ...stated.flatMap(({ source, target }) => [source, target])];
  if (names.length > 0 && names.every((name) => mentionsOf(name).length === 0)) {
    throw new BadAnswer('ungrounded', 'Nothing that the model named is in the text.');
  }

  const entities = new Map<string, ExtractedEntity>();
  const keep = ({ key, label, quote }: Found, kind: string) => {
    if (!entities.has(key)) entities.set(key, { key, label, kind, quote });
  };
  for (const { name, kind } of listed) {
    const found = find(name);
    if (found) keep(found, oneOf(ENTITY_KINDS, kind) ?? GENERIC_KIND);
  }

  const knowsWordings = languageOf(shown) !== 'other';
  const relations = new Map<string, ExtractedRelation>();
  for (const claim of stated) {
    const [source, relation, target] = [find(claim.source), oneOf(RELATIONS, claim.relation), find(claim.target)];
    if (!source || !relation || !target || source.key === target.key) continue;
    const meetings = meetingsOf(source.mentions, target.mentions).flatMap((meeting) => {
      const quote = quoteAround(meeting);
      return quote ? { ...meeting, quote } : [];
    });
    const closest = meetings[0];
    if (!closest) continue;
    const [worded] = meetings.slice(0, MOST_MEETINGS).flatMap(({ gap, sourceFirst, quote }) => {
      const direction = directionOf(relation, seen.slice(gap.start, gap.end));
      const [from, to] = (direction === 'forward') === sourceFirst ? [source, target] : [target, source];
      return direction ? { source: from.key, relation, target: to.key, quote } : [];
    });
    const type = knowsWordings ? GENERIC_RELATION : relation;
    // Small models pad a list by turning their own claims around, so a pair has one relation.
    const pair = [source.key, target.key].sort().join('\n');
    if (!relations.has(pair) || (worded && relations.get(pair)?.relation === GENERIC_RELATION)) {
      relations.set(pair, worded ?? { source: source.key, relation: type, target: target.key, quote: closest.quote });
    }
    keep(source, GENERIC_KIND);
    keep(target, GENERIC_KIND);
  }
  return { entities: [...entities.values()], relations: [...relations.values()] };
}

/** Models copy the quotation marks, brackets and full stop around a name. The bare name comes first. */
function spellings(name: string): string[] {
  const bare = name.slice(0, 1000).replace(/^[\s"'“‘「『《[*`#]+|[\s"'”’」』》\]*`.,:;!?。，：；！？]+$/g, '');
  return bare === name ? [name] : [bare, name];
}

/** A short sentence, or a Chinese clause, passes for a name until it is seen beside its stops. */
function isSentence(label: string, quote: string): boolean {
  const long = label.split(' ').length > 2 || /\p{sc=Han}{5}/u.test(label);
  const isWhole = /[.!?。！？]$/.test(quote) && entityKey(quote.slice(0, -1)) === entityKey(label);
  const isClause = /^\p{sc=Han}+$/u.test(label) && ['，', '。'].some((stop) => quote.includes(`，${label}${stop}`));
  return long && (isWhole || isClause);
}

/**
 * The stretches from a mention of one end to the next of the other, shortest first. "Redis" inside "Redis Cluster" is
 * no second mention.
 */
function meetingsOf(these: Span[], those: Span[]) {
  const apart = (spans: Span[], others: Span[]) =>
    spans.filter((span) => !others.some(({ start, end }) => start <= span.start && span.end <= end));
  const [sources, targets] = [apart(these, those), apart(those, these)];
  const reaches = (from: Span[], to: Span[]) =>
    from.flatMap(({ start, end }) => {
      const next = to.find((other) => other.start >= end);
      return next ? { start, end: next.end, gap: { start: end, end: next.start }, sourceFirst: from === sources } : [];
    });
  return [...reaches(sources, targets), ...reaches(targets, sources)].sort(
    (a, b) => a.end - a.start - (b.end - b.start),
  );
}

function oneOf(allowed: readonly string[], word: string): string | undefined {
  const spelled = entityKey(word).replace(/[ -]/g, '_');
  return allowed.find((candidate) => candidate === spelled);
}
