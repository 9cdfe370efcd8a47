import type { Citation } from '../../platform/db/notes.ts';
import { plainText } from '../../platform/markdown/plain-text.ts';
import { sharesEnough } from '../../platform/text/support.ts';
import type { Digest, Statement } from './digest.ts';

/** A sentence of a digest's note that a later statement has replaced. */
export interface Change {
  noteId: number;
  quote: string;
  /** Null for a message. */
  byId: number | null;
  by: Citation;
}

/** A statement that tells of a replaced fact goes after those that hold, and quotes and cites what took its place. */
export function withChanges(digest: Digest, changes: Change[]): Digest {
  const since = /^zh\b/i.test(digest.language)
    ? (quote: string) => `（后来改为：“${quote}”）`
    : (quote: string) => ` (Since replaced: “${quote}”)`;
  const [holding, replaced] = [[] as Statement[], [] as Statement[]];
  for (const statement of digest.statements) {
    const { text, noteIds } = statement;
    const change = changes.find(
      ({ noteId, quote }) => noteIds.includes(noteId) && (sharesEnough(text, quote) || sharesEnough(quote, text)),
    );
    if (!change) holding.push(statement);
    else
      replaced.push({
        ...statement,
        text: text + since(plainText(change.by.quote)),
        noteIds: noteIds.concat(change.byId ?? []),
      });
  }
  return { ...digest, statements: [...holding, ...replaced] };
}
