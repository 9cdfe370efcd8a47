import { plainText } from '../../../platform/markdown/plain-text.ts';
import { numbersOf } from '../../../platform/text/numbers.ts';
import { holdOpposites } from '../../../platform/text/opposites.ts';
import {
  addsNegation,
  familyOf,
  keepsToFacts,
  languageOf,
  namesOf,
  sharesEnough,
} from '../../../platform/text/support.ts';
import { termsOf } from '../../../platform/text/terms.ts';
import type { Findings, Source } from '../digest.ts';

/** One sentence for the model to put into the language with this tag. */
export interface Sentence {
  text: string;
  into: string;
}

/**
 * A translation shares no words with its source, so nothing can bear it out. It is therefore translated back, by a call
 * that never sees the original, and is kept only if it comes back saying the same.
 */
export interface RoundTrip {
  leg: 'out' | 'back';
  /** `place` is the statement's among the findings, and `from` its language. */
  sentences: (Sentence & { place: number; from: string })[];
}

export interface Progress {
  findings: Findings;
  /** The call that is still to be made. */
  trip: RoundTrip | null;
}

/** A few words in Latin letters are taken for the user's language, unless that is written in another script. */
function foreignFamily(text: string, around: string, language: string): string | undefined {
  const wanted = familyOf(language);
  const family = languageOf(text) ?? languageOf(around) ?? (wanted === 'zh' ? 'en' : wanted);
  return family === wanted ? undefined : family;
}

/** Only English and Chinese can be told from their text, and so only they can be asked for on the way back. */
export function beginTranslation(findings: Findings, sources: Source[], language: string | null): Progress {
  if (!language || !languageName(language)) return { findings, trip: null };
  const foreign = findings.statements.flatMap(({ text, noteIds }, place) => {
    const cited = sources.filter((source) => source.noteIds.some((id) => noteIds.includes(id)));
    const from = foreignFamily(text, cited.map((source) => plainText(source.text)).join('\n'), language);
    return from ? { place, from, text, into: language } : [];
  });
  const sentences = foreign.filter(({ from }) => from !== 'other');
  return {
    findings: { ...findings, untranslated: foreign.length },
    trip: sentences.length > 0 ? { leg: 'out', sentences } : null,
  };
}

/** `answers` are the model's for the trip's sentences. A statement whose translation fails stays as it is. */
export function goOnTranslating(findings: Findings, { leg, sentences }: RoundTrip, answers: string[]): Progress {
  const answered = sentences.map((sentence, index) => ({
    ...sentence,
    answer: answers[index] ?? '',
    original: findings.statements[sentence.place]?.text ?? '',
  }));
  if (leg === 'out') {
    const returning = answered
      .filter(({ answer, original, into }) => couldTranslate(answer, original, into))
      .map(({ place, from, answer }) => ({ place, from, text: answer, into: from }));
    return { findings, trip: returning.length > 0 ? { leg: 'back', sentences: returning } : null };
  }
  const passed = answered.filter(({ answer, original }) => saysTheSame(answer, original));
  const statements = findings.statements.map((statement, place) => ({
    ...statement,
    text: passed.find((sentence) => sentence.place === place)?.text ?? statement.text,
  }));
  const untranslated = (findings.untranslated ?? 0) - passed.length;
  return { findings: { ...findings, statements, untranslated }, trip: null };
}

/**
 * What can be told without the way back. A denial is known only in English and Chinese, and a third language by
 * little more than having other words than the original.
 */
function couldTranslate(translation: string, original: string, language: string): boolean {
  const inLanguage = /\p{L}/u.test(translation) && !foreignFamily(translation, '', language);
  const numbers = (text: string) => numbersOf(text).sort().join();
  return (
    inLanguage &&
    !addsMarkup(translation, original) &&
    keepsToFacts(translation, original, true) &&
    numbers(translation) === numbers(original) &&
    (familyOf(language) === 'other' ? !sharesEnough(translation, original) : denyAlike(translation, original))
  );
}

/** JSON or tags around a right sentence would come back from the round trip without them. */
const addsMarkup = (translation: string, original: string) =>
  [...'{}[]<>'].some((mark) => translation.includes(mark) && !original.includes(mark));

const denyAlike = (one: string, other: string) => !addsNegation(one, other) && !addsNegation(other, one);

function saysTheSame(back: string, original: string): boolean {
  const names = new Set([back, original].flatMap((text) => namesOf(text, false)));
  const facts = (text: string) =>
    [...numbersOf(text), ...(text.match(/\p{sc=Latin}+/gu) ?? []).filter((word) => names.has(word))].join();
  return (
    sharesEnough(back, original) &&
    sharesEnough(original, back) &&
    keepsToFacts(back, original, false) &&
    facts(back) === facts(original) &&
    denyAlike(back, original) &&
    !holdOpposites(termsOf(back), termsOf(original))
  );
}

/** A tag that was written by plain SQL may be anything. */
export function languageName(tag: string): string | undefined {
  try {
    return new Intl.DisplayNames('en', { type: 'language', fallback: 'none' }).of(tag);
  } catch {
    return undefined;
  }
}
