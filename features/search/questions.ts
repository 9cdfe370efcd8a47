import type { Database } from '../../platform/db/database.ts';
import type { Question } from '../facts/index.ts';
import { weighWords } from './keywords-store.ts';
import { parseQuery } from './query.ts';
import { periodOf } from './reading.ts';
import { queryWords, scanTokens } from './search-terms.ts';

export interface WeighedQuestion extends Question {
  /** How much of the question a text holds, from 0 to 1. Words that are rare in the user's notes count for more. */
  coverage(text: string): number;
}

/** A question as a search reads it, for those who go on to read what was found. Its text is empty if it is only a time. */
export async function readQuestion(question: string, zone: string): Promise<Question> {
  const { topic, period } = await parseQuery(question, { now: new Date(), zone });
  return { text: topic, isQuestion: true, period: period && periodOf(period.since, period.until, zone) };
}

export async function weighQuestion(db: Database, user: string, question: Question): Promise<WeighedQuestion> {
  const { text } = question;
  const words = await db.snapshot((tx) => weighWords(tx, user, queryWords(text), { text, lastWord: undefined }));
  const weightOf = (some: typeof words) => some.reduce((sum, { rarity }) => sum + rarity, 0);
  function coverage(found: string): number {
    const held = new Set<string>();
    scanTokens(found.normalize('NFC'), ({ word }) => held.add(word));
    return weightOf(words.filter(({ word }) => held.has(word))) / (weightOf(words) || 1);
  }
  return { ...question, coverage };
}
