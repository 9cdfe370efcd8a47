import { isOtherLanguage } from '../names/english-words.ts';
import { seenText } from '../names/marked.ts';
import { mentionsIn, namesAmong } from '../names/names.ts';
import { claimsIn } from './claims.ts';

/** All that a chunk gives without a model: its entities, and what is left to ask. */
export function readChunk(chunk: string) {
  const mentions = mentionsIn(chunk);
  const needsNames = isOtherLanguage(seenText(chunk));
  const claims = needsNames ? [] : claimsIn(chunk, mentions);
  return { entities: namesAmong(mentions), claims, needsNames, questions: needsNames ? 1 : claims.length };
}
