export const LINT_RULES = [
  'broken-link',
  'broken-heading',
  'ambiguous-link',
  'orphan',
  'empty',
  'duplicate-title',
  'stale',
] as const;

export type LintRule = (typeof LINT_RULES)[number];
