import { stemmer } from 'stemmer';
import { plainText } from '../../platform/markdown/plain-text.ts';
import { fold } from '../../platform/text/fold.ts';
import { numbersOf } from '../../platform/text/numbers.ts';
import { isStopWord } from '../../platform/text/stop-words.ts';
import { contentWords, isUnspaced, phraseFinder, UNSPACED } from '../../platform/text/words.ts';
import * as says from './phrases.ts';

/** One sentence, as far as its wording can be read without a model. */
export interface Wording {
  /** As `plainly` gives it. */
  text: string;
  terms: Set<string>;
  /** It says that something has changed. */
  announces: boolean;
  /** The title or the chosen key of its note. */
  topic: string | null;
}

/**
 * `markable`: the wording says that the later one takes the earlier one's place, and the model is asked to confirm it.
 * `close`: it may, which is enough to put it first and never enough for a mark. `unsure`: only their meaning can tell.
 */
export type Rivalry = 'markable' | 'close' | 'unsure';

const TOKEN = new RegExp(String.raw`${UNSPACED}|(?:(?!${UNSPACED})[\p{L}\p{N}]|[@.:,-](?=[a-z\d]))+`, 'giu');
/** A sentence with more says several things, and shares some word with many others. */
const MOST_TERMS = 16;
const LIST_MARK = /^[\s>]*(?:[-*+]|\d+[.)])\s+/;

const everywhere = (pattern: RegExp) => new RegExp(pattern, 'gi');
const [ANY_NOW, ANY_NEGATION, ANY_ASIDE, ANY_WRITER] = [says.NOW, says.NEGATION, says.ASIDE, says.WRITER].map(
  everywhere,
) as [RegExp, RegExp, RegExp, RegExp];

const tokensOf = (text: string): string[] => text.replace(/['’]s\b/g, ' s').match(TOKEN) ?? [];

/** The stems of the words that name something, in order. In Chinese each character is one. */
export function termsOf(text: string): string[] {
  return tokensOf(text.replace(ANY_NOW, ' ').replace(ANY_NEGATION, ' ').replace(ANY_ASIDE, ' '))
    .map(fold)
    .filter((word) => word === 'i' || (word !== 's' && !isStopWord(word)))
    .map((word) => stemmer(word));
}

/** Two characters say about as much as a word. */
export const weightOf = (terms: string[]) => terms.reduce((sum, term) => sum + (isUnspaced(term) ? 0.5 : 1), 0);
const within = (terms: string[], { terms: known }: Wording) =>
  terms.length > 0 && terms.every((term) => known.has(term));
const among = (terms: Iterable<string>, { terms: known }: Wording) =>
  [...new Set(terms)].filter((term) => known.has(term));

/** The share of one statement's terms that the other has too. */
const shareOf = (one: Wording, other: Wording) => among(one.terms, other).length / one.terms.size;

function around(text: string, pattern: RegExp): { before: string; after: string } | undefined {
  const match = pattern.exec(text);
  return match ? { before: text.slice(0, match.index), after: text.slice(match.index + match[0].length) } : undefined;
}

/** Without markup, and with "I" for every way to name the writer. */
export function plainly(quote: string, user: string): string {
  const isUser = (word: string) => word !== word.toLowerCase() && fold(word) === fold(user);
  return plainText(quote)
    .normalize('NFKC')
    .replace(LIST_MARK, '')
    .replace(/\s+/g, ' ')
    .replace(/[a-z]+/gi, (word) => (isUser(word) ? 'I' : word))
    .replace(ANY_WRITER, (word) => (/^my$/i.test(word) ? "I's" : 'I'));
}

/** Undefined for a sentence that says nothing certain of anything that it names. */
export function readWording(quote: string, user: string, topic: string | null = null): Wording | undefined {
  const text = plainly(quote, user);
  if (says.UNREAL.test(text) || says.UNNAMED.test(text) || /^\[ \]|:$/.test(text)) return undefined;
  const terms = new Set(termsOf(text));
  const announces = !says.ADDITION.test(text) && [says.CHANGE, says.NOW, says.NEGATION].some((cue) => cue.test(text));
  const weight = weightOf([...terms]);
  return weight >= 1.5 && weight <= MOST_TERMS ? { text, terms, announces, topic } : undefined;
}

/** The terms before a verb, from the last pronoun or the start of the clause. */
function subjectOf(before: string): string[] {
  const clause = before.split(/[,:;] |[,:;](?!\d)/).at(-1) ?? '';
  return termsOf(clause.slice(Math.max(0, clause.search(/\b(?:I|we)\b/i))));
}

/** By `attribute subject`, the value that it is given. */
function attributesOf({ text }: Wording): Map<string, string[]> {
  const found = Object.entries(says.ATTRIBUTES).flatMap(([name, pattern]) => {
    const parts = says.NEGATION.test(text) ? undefined : around(text, pattern);
    const subject = subjectOf(around(parts?.before ?? '', says.CHANGE)?.before ?? parts?.before ?? '');
    return parts && subject.length > 0 ? [[`${name} ${subject.join(' ')}`, termsOf(parts.after)] as const] : [];
  });
  return new Map(found);
}

/** What it is found by, and what it looks for: one that announces no change can only repeat a frame with another value. */
export function keysOf(wording: Wording): { held: string[]; sought: string[] } {
  const terms = termsOf(wording.text);
  const size = isUnspaced(wording.text) ? 4 : 2;
  const attributes = [...attributesOf(wording).keys()];
  const reach = Math.min(size, terms.length - 1);
  const frames = [`${terms.slice(0, reach).join(' ')} …`, `… ${terms.slice(-reach).join(' ')}`, ...attributes];
  const words = [...contentWords(wording.text).map((word) => stemmer(word)), ...among(['i'], wording)];
  const held = [...new Set([...frames, ...words])];
  return { held, sought: wording.announces ? held : says.EVENT.test(wording.text) ? attributes : frames };
}

/** Whether it speaks of somebody's sister or car, of which the other text says nothing. */
export function isOfAnother({ text }: Wording, other: Set<string>): boolean {
  const isKnown = (words = '') => termsOf(words).every((term) => other.has(term));
  const [, defined, value] = /^(?:\S+ )?\S+['’]s (\S+(?: \S+)?) (?:is|are) (.+)/.exec(text) ?? [];
  if (defined) return !isKnown(defined) && !isKnown(value);
  const [, owned] = /^(?:\S+ )?\S+['’]s (\S+)/.exec(text) ?? /^.{1,4}的(..)/u.exec(text) ?? [];
  return !isKnown(owned);
}

/** The two are the same but for one stretch in each. */
function frameOf(earlier: Wording, later: Wording) {
  const [one = [], other = []] = [earlier, later].map(({ text }) => tokensOf(text.replace(ANY_NOW, ' ')));
  const same = (at: number) => fold(one.at(at) ?? '') === fold(other.at(at) ?? '');
  const most = Math.min(one.length, other.length);
  let [start, end] = [0, 0];
  while (start < most && same(start)) start++;
  while (start + end < most && same(-1 - end)) end++;
  const values = [one, other].map((tokens) => tokens.slice(start, tokens.length - end));
  const joined = (tokens: string[]) => tokens.join(' ').replace(/ (?=\p{sc=Han})|(?<=\p{sc=Han}) /gu, '');
  const [head, tail] = [joined(one.slice(0, start)), joined(one.slice(one.length - end))];
  return values.every(({ length }) => length > 0) ? { head, tail, values } : undefined;
}

const isAmount = (token: string) => /\d/.test(token) || says.CALENDAR.test(token) || numbersOf(token).length > 0;
const isName = (token = '') => /^\p{Lu}|@/u.test(token);

/** "The budget is 40" and "The budget is 55", but not "Ana speaks French" and "Ana speaks Thai". */
function byFrame(earlier: Wording, later: Wording): Rivalry | undefined {
  const frame = frameOf(earlier, later);
  if (!frame || [earlier, later].some(({ text }) => says.EVENT.test(text) || says.NEGATION.test(text)))
    return undefined;
  const { head, tail, values } = frame;
  const [headWeight, tailWeight] = [weightOf(termsOf(head)), weightOf(termsOf(tail))];
  if (head === '') {
    const isRole = /^(?:is |是)/.test(tail) && (/^is the /.test(tail) || says.SOLE_ROLE.test(tail));
    return isRole && tailWeight >= 2 && !/^is an? /.test(tail) ? 'markable' : undefined;
  }
  // "The port is 5432" is said of whatever its note is about.
  if (earlier.topic && later.topic && earlier.topic !== later.topic && headWeight + tailWeight < 2) return undefined;
  const defines = /^(?:the|our|.+ s) .+ (?:is|are)\b|^.{3,}是|^.{4,}在$/i.test(head);
  const namesValue = values.every(([first = '']) => isName(first) || isAmount(first) || isUnspaced(first));
  const corrects = later.announces && /\b(?:is|are)\b/.test(head) && values.every(([first = '']) => isAmount(first));
  if (corrects) return 'markable';
  if (defines && (namesValue || later.announces || /favou?rite|default/i.test(head))) return 'markable';
  // A number before the verb tells two things apart, as in "Room 4 is free".
  const counts =
    values.every((value) => value.every(isAmount)) && headWeight >= 2 && !/\b(?:is|are|has)\b|[是有]/.test(tail);
  if (counts) return /\ban? /i.test(head) ? 'close' : 'markable';
  const hasPurpose = tailWeight >= 1 && (says.CHOICE.test(head) || (later.announces && /^to |^\p{sc=Han}/u.test(tail)));
  if (hasPurpose) return 'markable';
  return says.NOW.test(later.text) && headWeight >= 2 ? 'close' : undefined;
}

/** "Ana lives in Leeds" and "Ana moved to York". */
function byAttribute(earlier: Wording, later: Wording): Rivalry | undefined {
  const before = attributesOf(earlier);
  const differs = [...attributesOf(later)].some(([key, value]) => {
    const old = before.get(key)?.slice(0, isUnspaced(earlier.text) ? 2 : 1);
    return (
      old &&
      value.length > 0 &&
      !(within(old, later) && !says.CHANGE.test(later.text)) &&
      !within(value.slice(0, old.length), earlier)
    );
  });
  return differs ? 'markable' : undefined;
}

/** "Ana eats fish" and "Ana no longer eats fish", or the other way round. */
function byNegation(earlier: Wording, later: Wording): Rivalry | undefined {
  const [was, is] = [earlier, later].map(({ text }) => says.NEGATION.test(text));
  if (was === is || says.EVENT.test(earlier.text)) return undefined;
  const [denial, claim] = is ? [later, earlier] : [earlier, later];
  const { before = '', after = '' } = around(denial.text, says.NEGATION) ?? {};
  const denied = termsOf(after.split(/[,;.]| (?:since|because|after|but|and) /)[0] ?? '');
  if (!within(subjectOf(before), claim) || isOfAnother(claim, denial.terms)) return undefined;
  if (within(denied, claim)) return shareOf(claim, denial) >= 0.5 ? 'markable' : 'close';
  return is && among(denied, claim).length > denied.length / 2 ? 'close' : undefined;
}

/** "Ana works at Acme" and "Ana left Acme": the earlier one names what the later one says has changed. */
function byChange(earlier: Wording, later: Wording): Rivalry | undefined {
  const parts = around(later.text, says.CHANGE);
  if (!parts || says.NEGATION.test(parts.before)) return undefined;
  const size = isUnspaced(later.text) ? 2 : 1;
  const subject = subjectOf(parts.before);
  const { before: changed = parts.after, after: value = '' } = around(parts.after, says.TO_VALUE) ?? {};
  const object = termsOf(changed.split(/[,;]| (?:in|at|on|and|as|after|because|last|yesterday) /)[0] ?? '').filter(
    (term) => term !== 'i',
  );
  const source = termsOf(/(?:\bfrom |从|把)(.+)/.exec(later.text)?.[1] ?? '').slice(0, size);
  const takesOver = /\b(?:took|taken) over\b|接[替任手]/.test(later.text);
  // "We pushed people to save" is no news of whatever else is said of people.
  const isDefinite =
    says.TEAM.test(earlier.text) || /\p{Lu}|\b(?:the|our)\b/u.test(changed) || tokensOf(value).some(isAmount);
  const isUnsaid =
    subject.length === 0 &&
    ((says.TEAM.test(parts.before) && (isDefinite || isUnspaced(later.text))) ||
      (parts.before === '' && !/^(?:instead|rather)/i.test(later.text) && earlier.terms.has('i')));
  const isKnown = isUnsaid || within(subject, earlier);
  const named = among(object, earlier);
  const isAnothers = weightOf(named) >= 2 && /['’]s |的/.test(changed);
  if (!isKnown && !takesOver && !isAnothers) return undefined;

  // "The API moved" says nothing of the rest of its project, and a new date says nothing of what has none.
  const objectChanged =
    within(value ? object.slice(-size) : object.slice(0, size), earlier) && 2 * named.length >= object.length;
  const opening = termsOf(earlier.text).slice(0, Math.min(size + 1, subject.length));
  const isSingledOut = weightOf(subject) >= 2 || within(termsOf(value).slice(0, size), earlier);
  const subjectChanged =
    object.length === 0 && isSingledOut && (within(opening, later) || isAmount(tokensOf(value)[0] ?? ''));
  const fits = !isAmount(tokensOf(value)[0] ?? '') || tokensOf(earlier.text).some(isAmount);
  if (!fits) return undefined;
  if (objectChanged || subjectChanged || within(source, earlier)) return 'markable';
  return isKnown ? 'unsure' : undefined;
}

/** Whether, by their wording, the later statement may take the place of the earlier. */
export function rivalryOf(earlier: Wording, later: Wording): Rivalry | undefined {
  if (says.ADDITION.test(later.text) || phraseFinder(later.text)(earlier.text)) return undefined;
  const ofSame = !isOfAnother(earlier, later.terms);
  const found = [byFrame, byAttribute, byNegation, ...(ofSame ? [byChange] : [])].map((rule) => rule(earlier, later));
  const [lead = ''] = later.terms;
  if (ofSame && says.NOW.test(later.text) && earlier.terms.has(lead)) found.push('unsure');
  const best = (['markable', 'close', 'unsure'] as const).find((rivalry) => found.includes(rivalry));
  // What happened stays true, and "left Acme" does not end another report of leaving it.
  const isPast = says.EVENT.test(earlier.text) && !says.CHANGE.test(earlier.text) && attributesOf(earlier).size === 0;
  const repeats =
    says.CHANGE.test(earlier.text) &&
    among(termsOf(around(later.text, says.CHANGE)?.after ?? '').slice(-1), earlier).length > 0;
  if (isPast || repeats) return best === 'markable' && weightOf(among(earlier.terms, later)) >= 3 ? 'close' : undefined;
  return best;
}

/** The share of their terms that two statements have in common. */
export const overlapOf = (one: Wording, other: Wording) =>
  (2 * among(one.terms, other).length) / (one.terms.size + other.terms.size);
