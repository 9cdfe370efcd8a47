import { sentencesOf } from '../../platform/markdown/sentences.ts';
import { keysOf, readWording } from './rivalry.ts';

/** A longer sentence is not even read. */
const LONGEST_STATEMENT = 400;
export const MOST_STATEMENTS = 2000;

/** A quotation, a table's row, or a turn of a transcript, where "I" is somebody else. */
const OTHER_VOICE =
  /^\s*(?:[>|]|(?:[-*] )?\**(?!Update|Correction|Note|更正)[\p{Lu}\p{sc=Han}][\p{L} ]{0,20}\**[:：].*(?:\b(?:I|[Mm]y|[Ww]e)\b|我))/u;

export interface Statement {
  quote: string;
  announces: boolean;
  keys: string[];
}

/** The sentences of a text that may state a fact. Of too many, the last are kept, since notes grow at their end. */
export function statementsOf(prose: string, user: string): Statement[] {
  const found = new Map<string, Statement>();
  for (const { start, end } of sentencesOf(prose).slice(-MOST_STATEMENTS)) {
    const quote = prose.slice(start, end);
    const lineStart = prose.lastIndexOf('\n', start) + 1;
    const [line = ''] = prose.slice(lineStart, lineStart + 2 * LONGEST_STATEMENT).split('\n');
    const wording = quote.length <= LONGEST_STATEMENT && !OTHER_VOICE.test(line) && readWording(quote, user);
    if (wording) found.set(quote, { quote, announces: wording.announces, keys: keysOf(wording).held });
  }
  return [...found.values()];
}
