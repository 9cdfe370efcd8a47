import type { FileProblem } from './changes.ts';

const MAX_LINES = 10;

/** A file's name may hold a line break or a terminal's escape code. */
const lineOf = ({ path, message, refused }: FileProblem) =>
  `${refused ? 'Skipped ' : ''}${path}: ${message}`.replace(/\p{Cc}/gu, '\ufffd');

/** Says a warning when it first arises, and a refusal or a hold once in each run. */
export function createVoice(say: (line: string) => void) {
  let refusalsSaid = new Set<string>();
  let unmatchedSaid: string[] = [];
  let holdSaid: string | null = null;

  function sayFew(lines: string[], kind: string): void {
    for (const line of lines.slice(0, MAX_LINES)) say(line);
    if (lines.length > MAX_LINES) {
      say(`... and ${lines.length - MAX_LINES} more ${kind}. \`nightloom status --json\` lists them all.`);
    }
  }

  return {
    problems(now: FileProblem[], onRecord: FileProblem[]): void {
      const recorded = new Set(onRecord.map(lineOf));
      const refusals = now.filter(({ refused }) => refused).map(lineOf);
      const warnings = now.filter(({ refused }) => !refused).map(lineOf);
      const newRefusals = refusals.filter((line) => !refusalsSaid.has(line));
      const newWarnings = warnings.filter((line) => !recorded.has(line));
      sayFew(newRefusals, 'skipped files');
      sayFew(newWarnings, 'warnings');
      refusalsSaid = new Set(refusals);
    },
    unmatched(patterns: string[]): void {
      const fresh = patterns.filter((pattern) => !unmatchedSaid.includes(pattern));
      sayFew(
        fresh.map((pattern) => `The index-only pattern ${JSON.stringify(pattern)} matches nothing.`),
        'patterns',
      );
      unmatchedSaid = patterns;
    },
    hold(reason: string | null): void {
      if (reason && reason !== holdSaid) say(reason);
      holdSaid = reason;
    },
  };
}

export type Voice = ReturnType<typeof createVoice>;
