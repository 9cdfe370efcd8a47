// Nothing here comes from the product: the product's checks are what is being measured.
import type { Passage } from './labelled-passages.ts';
import { shareOf } from './shares.ts';

export interface Found {
  entities: { name: string; kind: string }[];
  relations: { source: string; relation: string; target: string }[];
}

const KINDS = { PER: 'person', ORG: 'organization', LOC: 'place' };

/** The Wikidata properties that bear a relation out, from source to target and from target to source. */
const PROPERTIES = {
  located_in: ['P17 P19 P30 P131 P159 P205 P206 P276 P551 P706 P740 P937 P1376', 'P36 P150'],
  part_of: ['P17 P30 P54 P102 P118 P131 P179 P241 P361 P463 P706 P749 P1441', 'P150 P355 P527 P674'],
  created_by: ['P50 P57 P58 P86 P112 P123 P162 P170 P175 P176 P178 P272 P676', 'P800 P1056'],
  works_at: ['P54 P102 P108 P241 P463', 'P169 P488'],
  lives_in: ['P27 P159 P551 P740 P937', ''],
  born_in: ['P19 P27', ''],
  knows: ['P26 P3373', 'P26 P3373'],
  is_a: ['P31 P39 P136 P171 P279', ''],
  uses: ['P37 P364 P400 P1412', ''],
};

const plain = (text: string) => text.normalize('NFKC').toLowerCase().replaceAll('’', "'").replace(/\s+/g, ' ').trim();
const bare = (name: string) => plain(name).replace(/^the |[^\p{L}\p{N}]/gu, '');

/** As whole words, where the letters are Latin. */
export function contains(text: string, name: string): boolean {
  const [inside, edge] = [plain(name), String.raw`[\p{sc=Latin}\d]`];
  const apart = `(?:(?<!${edge})|(?!${edge}))`;
  const escaped = inside.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  return inside !== '' && new RegExp(`${apart}${escaped}${apart}`, 'u').test(plain(text));
}

function judge({ text, entities: labelled, relations: facts }: Passage, found: Found) {
  const placeOf = (name: string) => labelled.findIndex(({ names }) => names.some((one) => bare(one) === bare(name)));
  const overlaps = (name: string) =>
    labelled.some(({ names }) => names.some((one) => contains(one, name) || contains(name, one)));
  const entities = found.entities
    .filter(({ name }, index, all) => all.findIndex((other) => plain(other.name) === plain(name)) === index)
    .map((entity) => ({ ...entity, place: placeOf(entity.name) }));
  const typed = entities.filter(({ kind, place }) => kind !== 'entity' && labelled[place]?.type in KINDS);

  const between = (head: number, tail: number) =>
    (facts ?? []).filter((fact) => fact.head === head && fact.tail === tail).map(({ property }) => property);
  const areRelated = (one: number, other: number) => between(one, other).length + between(other, one).length > 0;
  const relations = [
    ...new Map((facts ? found.relations : []).map((each) => [plain(JSON.stringify(each)), each])).values(),
  ].map(({ source, relation, target }) => ({ relation, head: placeOf(source), tail: placeOf(target) }));
  const ofNames = relations.filter(({ head, tail }) => head >= 0 && tail >= 0);
  const isBorneOut = ({ relation, head, tail }: (typeof relations)[number]) =>
    [between(head, tail), between(tail, head)].some((properties, way) =>
      properties.some((property) => PROPERTIES[relation]?.[way].split(' ').includes(property)),
    );
  const pairs = facts ? labelled.flatMap((_, one) => labelled.slice(0, one).map((_, other) => [one, other])) : [];

  return {
    precision: entities.map(({ place }) => place >= 0),
    precision_by_overlap: entities.map(({ name, place }) => place >= 0 || overlaps(name)),
    recall: labelled.map((_, index) => entities.some(({ place }) => place === index)),
    right_kind: typed.map(({ kind, place }) => kind === KINDS[labelled[place].type]),
    not_in_text: entities.map(({ name }) => !contains(text, name)),
    related_pairs: relations.map(({ head, tail }) => areRelated(head, tail)),
    related_pairs_of_names: ofNames.map(({ head, tail }) => areRelated(head, tail)),
    related_by_chance: pairs.map(([one, other]) => areRelated(one, other)),
    pair_recall: pairs
      .filter(([one, other]) => areRelated(one, other))
      .map((pair) => ofNames.some(({ head, tail }) => head !== tail && pair.includes(head) && pair.includes(tail))),
    right_relation: ofNames.filter(({ relation }) => relation !== 'related_to').map(isBorneOut),
  };
}

export const MEASURES: Record<keyof ReturnType<typeof judge>, string> = {
  precision: 'Entity precision',
  precision_by_overlap: 'The same, if an overlap counts',
  recall: 'Entity recall',
  right_kind: 'Right kind, where one is shown',
  not_in_text: 'Entities that the text lacks',
  related_pairs: 'Related-pair precision',
  related_pairs_of_names: 'The same, where both ends are labelled',
  related_by_chance: 'The same, for any two labelled names',
  pair_recall: 'Related-pair recall',
  right_relation: 'Right type and direction',
};

export function scoreGraph(passages: Passage[], found: Found[]) {
  const judged = passages.map((passage, index) => judge(passage, found[index]));
  const shares = Object.keys(MEASURES).map((measure) => [measure, shareOf(judged.map((each) => each[measure]))]);
  return Object.fromEntries(shares);
}
