import type { AskAll, Outcome } from './answers.ts';
import { DIARY } from './diary.ts';
import { contains } from './graph-scores.ts';
import type { Language, Passage } from './labelled-passages.ts';
import { type Material, nameOf, type Trial } from './prompt-cases.ts';
import { type Draw, drawn } from './sampling.ts';
import { shareOf, shareOfEach } from './shares.ts';

export const LANGUAGES: Language[] = ['en', 'zh'];

/** By script alone. A Chinese note's tag or title may be a name that the note itself has in Latin letters. */
export function isIn(language: Language, words: string, note = ''): boolean {
  const [han, latin] = [/\p{sc=Han}/gu, /\p{sc=Latin}+/gu].map((script) => words.match(script)?.length ?? 0);
  if (language === 'en') return latin > han;
  return han > latin || contains(note, words.replaceAll('-', ' '));
}

export function usability(prompt: string, language: string, outcomes: Outcome<unknown, unknown>[]) {
  return {
    prompt,
    language,
    usable: shareOfEach(outcomes.map(({ failure }) => !failure)),
    failures: outcomes.flatMap(({ failure }) => failure ?? []),
    most_tokens: Math.max(0, ...outcomes.map(({ tokens = 0 }) => tokens)),
    right_language: shareOf([]),
  };
}

export type Usability = ReturnType<typeof usability>;

export async function scoreTrial(
  trial: Trial,
  passages: Record<Language, Passage[]>,
  choice: Draw & { cases: number },
  askAll: AskAll,
): Promise<Usability[]> {
  const materials = LANGUAGES.flatMap((language) =>
    passages[language].slice(0, choice.cases * (trial.weight ?? 1)).map(({ text }, place): Material => {
      // Each prompt and case draws its own notes, since a few notes would else decide every figure.
      const notes = drawn(DIARY[language], { ...choice, seed: `${choice.seed} ${nameOf(trial)} ${place}` });
      return { language, passage: text, notes: notes.slice(0, 2) };
    }),
  );
  const { inputs, system = trial.prompt.system } = await trial.prepare(materials);
  const outcomes = await askAll({ ...trial.prompt, system }, inputs);
  return LANGUAGES.map((language) => {
    const own = materials.flatMap((material, place) =>
      material.language === language ? { ...material, ...outcomes[place] } : [],
    );
    const wordings = own.map(({ result, passage }) =>
      (result === undefined ? [] : (trial.wording?.(result) ?? [])).map((words) => isIn(language, words, passage)),
    );
    return { ...usability(nameOf(trial), language, own), right_language: shareOf(wordings) };
  });
}
