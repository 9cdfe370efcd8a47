import { fold } from '../../../platform/text/fold.ts';
import type { Findings, Statement } from '../digest.ts';

const MOST_TOPICS = 10;

/** Joins the findings of a period's readings. What several of them say is said once, and their topics come first. */
export function joinFindings(all: Findings[]): Findings {
  const statements = new Map<string, Statement>();
  for (const statement of all.flatMap((findings) => findings.statements)) {
    const key = `${statement.section} ${fold(statement.text)}`;
    const first = statements.get(key) ?? statement;
    statements.set(key, { ...first, noteIds: [...new Set([...first.noteIds, ...statement.noteIds])] });
  }
  const topics = new Map<string, { name: string; mentions: number; rank: number }>();
  for (const [rank, name] of all.flatMap((findings) => [...findings.topics.entries()])) {
    const known = topics.get(fold(name)) ?? { name, mentions: 0, rank };
    topics.set(fold(name), { ...known, mentions: known.mentions + 1 });
  }
  const ranked = [...topics.values()].sort((a, b) => b.mentions - a.mentions || a.rank - b.rank);
  const untranslated = all.reduce((total, findings) => total + (findings.untranslated ?? 0), 0);
  return {
    statements: [...statements.values()],
    topics: ranked.slice(0, MOST_TOPICS).map(({ name }) => name),
    ...(untranslated > 0 && { untranslated }),
  };
}
