import { storable } from '../markdown/limits.ts';
import { Problem } from '../problem.ts';

/** Refuses a text that is blank, too long, or would not come back from Postgres as it was given. */
export function checkText(what: string, text: string, longest: number): void {
  if (text.length > longest) throw new Problem('invalid', `${what} has at most ${longest} characters.`);
  if (text.trim() === '') throw new Problem('invalid', `${what} cannot be empty.`);
  if (storable(text) !== text) {
    throw new Problem('invalid', `${what} holds a NUL character or half of a surrogate pair, which cannot be stored.`);
  }
}
