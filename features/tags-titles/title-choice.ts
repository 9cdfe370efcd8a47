import { BadAnswer } from '../../models/errors.ts';
import { contentWords, echoes, isUnspaced, phraseFinder, wordsOf } from '../../platform/text/words.ts';

export const MAX_TITLE_CHARS = 80;
const MAX_TITLE_IDEOGRAPHS = 30;

/** A title may sum up in a word or two of its own. */
const MIN_GROUNDED_SHARE = 0.6;

/** The answer as a title, if it is short and made of the note's own words. Throws `BadAnswer`. */
export function chooseTitle(answer: string, note: string, instructions: string): string {
  const title = shortened(tidy(answer));
  if (!title || !/\p{L}/u.test(title) || /[\p{Cc}\p{Cs}\uFFFD]|<\/?note>|:\/\/|\{"/u.test(title)) {
    throw new BadAnswer('malformed', "The model's answer is not a short title.");
  }
  const inNote = phraseFinder(note);
  if (echoes(title, instructions, inNote)) throw new BadAnswer('ungrounded', 'The model repeated its instructions.');

  const terms = contentWords(title);
  const missing = terms.filter((term) => !inNote(term));
  const grounded = terms.length > 0 && terms.length - missing.length >= terms.length * MIN_GROUNDED_SHARE;
  if (!grounded || missing.some((term) => /\d/.test(term))) {
    throw new BadAnswer('ungrounded', "The model's title says what the text does not.");
  }
  return title;
}

function tidy(answer: string): string {
  return answer
    .slice(0, 1000)
    .replace(/\s+/g, ' ')
    .replace(/\*\*|`|\[\[|\]\]/g, '')
    .replace(/^[ #>*-]*(?:(?:title|标题) ?[:：] ?)?/i, '')
    .replace(/[ .,:;。，：；、]+$/, '')
    .replace(/^["'“‘「《]([^"“”「」《》]*)["'”’」》]$/, '$1')
    .trim();
}

/** Small models run on. What stands before the first stop or comma is often a title by itself. */
function shortened(title: string): string | undefined {
  const fits = (text: string) =>
    text.length <= MAX_TITLE_CHARS && wordsOf(text).filter(isUnspaced).length <= MAX_TITLE_IDEOGRAPHS;
  return [title, title.split(/[.,:;!?] | [-–—] | ?[(（。，：；！？]/)[0] ?? ''].find(fits);
}
