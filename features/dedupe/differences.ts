import { differInCase } from '../../platform/text/letter-case.ts';
import { holdOpposites } from '../../platform/text/opposites.ts';
import { contentOf, type Term, type TermKind } from '../../platform/text/terms.ts';
import { isUnspaced } from '../../platform/text/words.ts';
import { possibleNames } from './chinese-names.ts';
import { changesOrder } from './word-order.ts';

export type Difference = 'negation' | 'number' | 'date' | 'name' | 'case' | 'opposite' | 'order' | 'addition';

export interface Statement {
  text: string;
  terms: Term[];
}

/** One text as it stands against the other. */
interface Side extends Statement {
  /** The words that it has more often than the other. */
  extra: Term[];
  /** The other's terms. */
  facing: Set<string>;
}

/** However long two notes are, they may differ in no more words than a sentence or so has. */
const MOST_EXTRA_WORDS = 12;

/** Words that often start a sentence and name nobody. */
const OPENERS = new Set(
  `after all although always another any because before both currently during each every finally however if instead
  many most much note now often only other people remember reminder several since sometimes still such though until
  user usually yes`.split(/\s+/),
);

const NEGATING_AFFIX = /^(?:un|in|im|il|ir|dis|non|anti|mis|de|a)(?=.{3})|(?<=.{3})les$/;

function sideOf({ text, terms }: Statement, other: Statement): Side {
  const left = new Map<string, number>();
  for (const term of other.terms) left.set(term.text, (left.get(term.text) ?? 0) + 1);
  const facing = new Set(left.keys());
  const extra = terms.filter((term) => {
    const spare = left.get(term.text) ?? 0;
    left.set(term.text, spare - 1);
    return spare <= 0 && term.kind === 'word';
  });
  return { text, terms, extra, facing };
}

const textsOf = (terms: Term[]) => terms.map(({ text }) => text);
const ofKind = (kind: TermKind) => (side: Side) => textsOf(side.terms.filter((term) => term.kind === kind));

/** Each negation with the shared word that follows it, so that one which moves to another clause shows. */
function negationsOf({ terms, facing }: Side): string[] {
  const marks = contentOf(terms).filter(({ kind, text }) => kind === 'negation' || facing.has(text));
  return marks.flatMap(({ kind, text }, index) => {
    const sense = /^(?:not|no|不|没|沒|未)$/.test(text) ? 'not' : text;
    return kind === 'negation' ? `${sense} ${marks[index + 1]?.text}` : [];
  });
}

function negatesByAffix({ extra, facing }: Side): boolean {
  return extra.some(({ text }) => NEGATING_AFFIX.test(text) && facing.has(text.replace(NEGATING_AFFIX, '')));
}

const hasCapital = ({ written }: Term) => /\p{Lu}/u.test(written);

/** A word that opens a sentence counts as a name unless the other text has it too. */
function namesOf(sides: Side[]): Set<string> {
  const chinese = sides.some(({ text }) => isUnspaced(text));
  const names = sides.flatMap(({ terms, facing }) =>
    terms.filter((term) => {
      if (term.kind === 'filler') return !term.opens && term.written !== 'I' && hasCapital(term);
      if (term.kind !== 'word' || isUnspaced(term.text)) return false;
      if (!hasCapital(term)) return chinese;
      return !term.opens || !(facing.has(term.text) || OPENERS.has(term.written.toLowerCase()));
    }),
  );
  return new Set(textsOf(names));
}

function differInName(one: Side, other: Side): boolean {
  const names = namesOf([one, other]);
  // As written, since Roberts is not Robert.
  const named = ({ terms }: Side) =>
    terms
      .filter((term) => names.has(term.text) && (term.kind !== 'filler' || hasCapital(term)))
      .map(({ written }) => written.toLowerCase());
  const inChineseName = ({ text, extra }: Side) => {
    const places = possibleNames(text);
    return extra.some(({ at }) => places.has(at));
  };
  return differ(named)(one, other) || either(inChineseName)(one, other) || replacesCaseless(one, other);
}

/** Where no capital would show a name, a word that takes the very place of another may be one. */
function replacesCaseless(one: Side, other: Side): boolean {
  const slotsOf = ({ terms, extra }: Side) => {
    const caseless = !terms.some(hasCapital);
    const unknown = new Set(extra.filter(({ text }) => caseless || isUnspaced(text)));
    const slots: string[] = [];
    let before = '';
    let open = false;
    for (const term of [...contentOf(terms), undefined]) {
      if (term && unknown.has(term)) open = true;
      else {
        if (open) slots.push(`${before} ${term?.text ?? ''}`);
        [before, open] = [term?.text ?? '', false];
      }
    }
    return slots;
  };
  const theirs = slotsOf(other);
  return slotsOf(one).some((slot) => theirs.includes(slot));
}

type Guard = (one: Side, other: Side) => boolean;

const differ =
  (listOf: (side: Side) => string[]): Guard =>
  (one, other) =>
    listOf(one).join('\n') !== listOf(other).join('\n');

const either =
  (holds: (side: Side) => boolean): Guard =>
  (one, other) =>
    holds(one) || holds(other);

/** Lists are compared in order, so two numbers, dates or names that change places are a difference. */
const GUARDS: [Difference, Guard][] = [
  ['date', differ(ofKind('date'))],
  ['number', differ(ofKind('number'))],
  ['number', differ(ofKind('sign'))],
  ['negation', differ(negationsOf)],
  ['negation', either(negatesByAffix)],
  ['name', differ(ofKind('literal'))],
  ['name', differInName],
  ['case', (one, other) => differInCase(one.text, other.text)],
  ['opposite', (one, other) => holdOpposites(one.terms, other.terms)],
  ['order', (one, other) => changesOrder(one.terms, other.terms) || changesOrder(other.terms, one.terms)],
  ['addition', either(({ extra }) => extra.length > MOST_EXTRA_WORDS)],
];

/** The first difference that no model may overrule. Every guard errs towards finding one. */
export function differenceOf(one: Statement, other: Statement): Difference | null {
  const sides = [sideOf(one, other), sideOf(other, one)] as const;
  return GUARDS.find(([, guard]) => guard(...sides))?.[0] ?? null;
}
