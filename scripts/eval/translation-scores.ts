import { beginTranslation, goOnTranslating, type Progress } from '../../features/digests/reading/translation.ts';
import { translationPrompt } from '../../features/digests/reading/translation-prompt.ts';
import { sentencesIn } from '../../platform/text/words.ts';
import type { AskAll } from './answers.ts';
import { DIARY } from './diary.ts';
import { isIn, LANGUAGES, type Usability, usability } from './prompt-scores.ts';
import { type Draw, drawn } from './sampling.ts';
import { shareOf } from './shares.ts';

const SENTENCES_A_CASE = 2;

/** Takes the diary's sentences into the other language and back. Only what passes ends in the right language. */
export async function scoreTranslation(choice: Draw & { cases: number }, askAll: AskAll): Promise<Usability[]> {
  const scores = [];
  for (const [place, language] of LANGUAGES.entries()) {
    const wanted = LANGUAGES[1 - place];
    const [outcomes, wordings] = [[], []];
    for (const [label, note] of drawn(DIARY[language], choice).slice(0, choice.cases)) {
      const statements = sentencesIn(note)
        .slice(0, SENTENCES_A_CASE)
        .map((text) => ({ section: 'points' as const, text: text.trim(), noteIds: [1] }));
      let progress: Progress = beginTranslation(
        { statements, topics: [] },
        [{ label, text: note, noteIds: [1] }],
        wanted,
      );
      while (progress.trip) {
        const [outcome] = await askAll(translationPrompt, [progress.trip.sentences]);
        outcomes.push(outcome);
        progress = goOnTranslating(progress.findings, progress.trip, outcome.result ?? []);
      }
      wordings.push(progress.findings.statements.map(({ text }) => isIn(wanted, text)));
    }
    scores.push({ ...usability(translationPrompt.name, language, outcomes), right_language: shareOf(wordings) });
  }
  return scores;
}
