import { fold } from '../../platform/text/fold.ts';
import { isStopWord } from '../../platform/text/stop-words.ts';
import { stem } from '../../platform/text/words.ts';
import { type Entity, grouped, isEnglishWord } from '../graph/index.ts';

export const LIKENESSES = ['spelling', 'shortened', 'initials', 'part'] as const;

/** Two entities that may be one. The first has the shorter or rarer name. */
export interface Likeness {
  entity: Entity;
  into: Entity;
  reason: (typeof LIKENESSES)[number];
}

/** A shortened name keeps at least this share of its letters: Postgres does, and Java does not. */
const KEPT_SHARE = 0.65;
/** Such an ending makes a people or a language of a place. */
const DERIVED = /(?:n|ese|ish|ic|al|i|人|语)$/;

const wordsOf = (name: string) =>
  fold(name)
    .normalize('NFD')
    .replace(/[\u0300-\u036f.'’]/g, '')
    .split(/[\s_-]+/);
const lettersOf = (name: string) => wordsOf(name).map(stem).join('');

/** The shorter names by which a name may go, in the form of `lettersOf`. */
function shortForms(name: string): [string, Likeness['reason']][] {
  const words = wordsOf(name);
  const forms: [string, Likeness['reason']][] = [];
  const [first = '', last = ''] = [words[0], words.at(-1)];
  if (words.length === 1 && !DERIVED.test(first) && !/\d$/.test(first)) {
    const least = /\p{sc=Han}/u.test(first) ? Math.max(2, first.length / 2) : Math.max(5, KEPT_SHARE * first.length);
    for (let size = Math.ceil(least); size < first.length; size++)
      forms.push([stem(first.slice(0, size)), 'shortened']);
  }
  const initials = words.filter((word) => !isStopWord(word)).map((word) => word[0]);
  if (initials.length >= 3) forms.push([initials.join(''), 'initials']);
  if (/^\p{Lu}(?:\p{Ll}\S*|\.)(?: \p{Lu}(?:\p{Ll}\S*|\.)){1,2}$/u.test(name)) {
    // "Oslo" is not "Oslo Airport", but "Acme" is "Acme Inc".
    const isDescribed = isEnglishWord(last) && !/^(?:inc|ltd|corp|corporation|company|co|lab|labs)$/.test(last);
    if (!isDescribed) forms.push([stem(first), 'part'], [stem(last), 'part']);
  }
  return forms;
}

/** Surest first. A short name that fits several entities is proposed for none, and namesakes are not proposed at all. */
export function likenessesAmong(entities: Entity[]): Likeness[] {
  const names = entities.flatMap((entity) => [entity.name, ...entity.aliases].map((name) => ({ entity, name })));
  const byLetters = grouped(names, ({ name }) => lettersOf(name));
  const found: Likeness[] = [];
  for (const alike of byLetters.values()) {
    const [head, ...others] = alike.toSorted(
      (a, b) => b.entity.mentions - a.entity.mentions || a.entity.id - b.entity.id,
    );
    for (const { entity } of others) if (head) found.push({ entity, into: head.entity, reason: 'spelling' });
  }
  const longer = names.flatMap(({ entity, name }) =>
    shortForms(name).map(([form, reason]) => ({ into: entity, form, reason })),
  );
  for (const [form, fitting] of grouped(longer, ({ form }) => form)) {
    for (const { entity, name } of byLetters.get(form) ?? []) {
      // One that has been spelled out is known to stand for something else.
      const isAcronym = name === entity.name && /^[\p{Lu}.]+$/u.test(name);
      const fits = fitting.filter(({ into, reason }) => {
        if (into === entity || (into.note && entity.note)) return false;
        return reason === 'initials' ? isAcronym : /^[\p{Lu}\p{sc=Han}]/u.test(name) || !isEnglishWord(name);
      });
      if (fits[0] && fits.every(({ into }) => into === fits[0]?.into)) found.push({ entity, ...fits[0] });
    }
  }

  const sharesName = ({ entity, into }: Likeness) =>
    [entity.name, ...entity.aliases].some((name) => [into.name, ...into.aliases].map(fold).includes(fold(name)));
  const weight = ({ entity, into }: Likeness) => entity.mentions + into.mentions;
  const pairs = new Set<string>();
  return found
    .filter((likeness) => !sharesName(likeness))
    .sort(
      (a, b) =>
        LIKENESSES.indexOf(a.reason) - LIKENESSES.indexOf(b.reason) ||
        weight(b) - weight(a) ||
        a.entity.id - b.entity.id,
    )
    .filter(({ entity, into }) => !pairs.has(pairOf(entity.id, into.id)) && pairs.add(pairOf(entity.id, into.id)));
}

export const pairOf = (a: number, b: number) => `${Math.min(a, b)} ${Math.max(a, b)}`;
