import { z } from 'zod';
import { flag, listOf, listQuery, noContent, noteKey, type Routes, rowId, USER, userParams } from '../route.ts';
import { NOTES_IN_A_GROUP } from './findings-store.ts';
import { dismissFinding, dismissRule, listFindings, listRules, listTargets } from './operations.ts';
import { LINT_RULES } from './rules.ts';

const tags = ['lint'];

const rule = z.enum(LINT_RULES);
const target = z
  .string()
  .nullable()
  .describe(
    'The link or the title as it is written, the kind and period of a digest, or the note that disagrees. Null for `orphan` and `empty`.',
  );
const query = listQuery.extend({
  rule: rule.optional(),
  note: noteKey.optional(),
  dismissed: flag.describe('List the dismissed findings in place of the open ones.'),
});

const finding = z.object({
  id: z.int(),
  rule,
  note: z.string(),
  target,
  dismissed: z.boolean(),
  quotes: z.array(z.string()).optional().describe("Of a contradiction: this note's sentence, and the other's."),
});
const group = z.object({
  rule,
  target,
  count: z.int(),
  notes: z.array(z.string()).describe(`The first ${NOTES_IN_A_GROUP} keys.`),
});
const ruleSummary = z.object({ rule, open: z.int(), dismissed: z.boolean() });

export const lintRoutes: Routes = (app, services) => {
  app.get(
    `${USER}/lint`,
    {
      schema: {
        tags,
        summary: 'List lint findings',
        params: userParams,
        querystring: query,
        response: { 200: listOf(finding) },
      },
    },
    ({ params, query }) => listFindings(services, params.user, query),
  );

  app.get(
    `${USER}/lint/targets`,
    {
      schema: {
        tags,
        summary: 'List lint findings grouped by target, largest group first',
        params: userParams,
        querystring: query,
        response: { 200: listOf(group) },
      },
    },
    ({ params, query }) => listTargets(services, params.user, query),
  );

  app.get(
    `${USER}/lint/rules`,
    {
      schema: {
        tags,
        summary: "Count each rule's open findings",
        params: userParams,
        response: { 200: listOf(ruleSummary) },
      },
    },
    ({ params }) => listRules(services, params.user),
  );

  for (const [method, dismissed, verb] of [
    ['PUT', true, 'Dismiss'],
    ['DELETE', false, 'Restore'],
  ] as const) {
    const response = { 204: noContent };
    app.route({
      method,
      url: `${USER}/lint/:id/dismissal`,
      schema: { tags, summary: `${verb} a finding`, params: userParams.extend({ id: rowId }), response },
      async handler({ params }, reply) {
        await dismissFinding(services, params.user, params.id, dismissed);
        return reply.code(204).send();
      },
    });
    app.route({
      method,
      url: `${USER}/lint/rules/:rule/dismissal`,
      schema: { tags, summary: `${verb} a whole rule`, params: userParams.extend({ rule }), response },
      async handler({ params }, reply) {
        await dismissRule(services, params.user, params.rule, dismissed);
        return reply.code(204).send();
      },
    });
  }
};
