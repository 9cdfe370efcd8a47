import { columns } from '../../platform/system/terminal.ts';
import type { Scores } from './evaluation.ts';
import { MEASURES } from './graph-scores.ts';
import { shareText } from './shares.ts';

const table = (title: string, head: string[], rows: (string | number)[][]) =>
  rows.length > 0 ? [`\n${title}`, ...columns([head, ...rows])] : [];

export function tablesOf({ graph, prompts, dedupe }: Scores): string[] {
  return [
    ...graph.flatMap(({ set, passages, no_model, unchecked, published }) =>
      table(
        `The graph, on ${passages} passages of ${set}`,
        ['MEASURE', 'NO MODEL', 'EVERY CLAIM BELIEVED', 'WITH THE MODEL'],
        Object.entries(MEASURES)
          .filter(([key]) => unchecked[key].of > 0)
          .map(([key, measure]) => [
            measure,
            ...[no_model, unchecked, published].map((scores) => (scores ? shareText(scores[key]) : '-')),
          ]),
      ),
    ),
    ...table(
      'Answers at the first try',
      ['PROMPT', 'NOTES', 'USABLE', 'IN THE RIGHT LANGUAGE', 'MOST TOKENS', 'FAILURES'],
      prompts.map((row) => [
        row.prompt,
        row.language,
        shareText(row.usable),
        shareText(row.right_language),
        row.most_tokens,
        [...new Set(row.failures)].join(', '),
      ]),
    ),
    ...table(
      'Dedupe. The rules alone are a model that always says yes, which no model can exceed.',
      ['SET', 'FALSE MERGES, RULES ALONE', 'WITH THE MODEL', 'RECALL, RULES ALONE', 'WITH THE MODEL'],
      dedupe.map(({ set, rules_alone, with_model }) => [
        set,
        ...['false_merges', 'recall'].flatMap((measure) => [
          shareText(rules_alone[measure]),
          with_model ? shareText(with_model[measure]) : '-',
        ]),
      ]),
    ),
  ];
}
