export const LINT_RULES = [
  'broken-link',
  'broken-heading',
  'ambiguous-link',
  'alias-link',
  'orphan',
  'empty',
  'duplicate-title',
  'stale',
  'contradiction',
] as const;

export type LintRule = (typeof LINT_RULES)[number];
