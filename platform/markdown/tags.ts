import { fold } from '../text/fold.ts';

/** What makes two tags the same tag. Punctuation counts, so `C`, `C++` and `C#` stay three. */
export function tagKey(name: string): string {
  return fold(name).replace(/^[# ]+/, '');
}
