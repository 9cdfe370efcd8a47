/** Every made-up word ends in this, so that one search finds any of the users' text. */
export const MARK = 'ovarith';
/** It stands in every text, and only a failed call's answer makes anything of it. */
export const DECOY = `zunk${MARK}`;

const SYLLABLES = ['bel', 'dor', 'fen', 'gal', 'kir', 'lum', 'mar', 'nep', 'pol', 'ras', 'sil', 'tov'];
const VERBS = ['uses', 'depends on', 'is part of', 'causes'];

const capital = (word: string) => word[0].toUpperCase() + word.slice(1);
const wordOf = (random, syllables: number) =>
  Array.from({ length: syllables }, () => random.pick(SYLLABLES)).join('') + MARK;

/** The first name recurs, so that notes share entities. The second is all but unique, so that they are no duplicates. */
export const sentenceOf = (random) =>
  `${capital(wordOf(random, 1))} ${random.pick(VERBS)} ${capital(wordOf(random, 5))} near the ${wordOf(random, 4)} field.`;

export const passageOf = (random) => `${sentenceOf(random)} The ${DECOY} sleeps.`;

export const KEYS = Array.from({ length: 8 }, (_, index) => `${index}.md`);

export function noteOf(random) {
  const link = random.chance(0.6) ? ` See [[${random.pick(KEYS).replace('.md', '')}]].` : '';
  const tag = random.chance(0.5) ? ` #${wordOf(random, 1)}` : '';
  return passageOf(random) + link + tag;
}
