import { z } from 'zod';
import { listOf, listQuery, noContent, type Routes, USER, userParams } from '../route.ts';
import { creditInput, grantInput, planId, planInput, settlementInput } from './input.ts';
import { addCredit, readLedger } from './ledger.ts';
import { ENTRY_KINDS } from './ledger-store.ts';
import { INTERVALS } from './periods.ts';
import { deletePlan, listPlans, putPlan } from './plans.ts';
import { STATUSES } from './subscription.ts';
import {
  cancelSubscription,
  grantPlan,
  listSubscriptions,
  readBilling,
  settleCharge,
  subscribe,
} from './subscriptions.ts';

const tags = ['billing'];
const config = { access: 'operator' } as const;
const time = z.date().nullable();
const money = { amount: z.int().describe('In minor units.'), currency: z.string() };
const terms = { price: money.amount, currency: z.string(), interval: z.enum(INTERVALS) };

const plan = z.object({ id: z.string(), ...terms });
const subscription = z.object({
  id: z.string(),
  status: z.enum(STATUSES),
  plan: z.string().describe('The plan that the next payment buys.'),
  ...terms,
  paid_until: time,
  next_try_at: time,
  grace_ends_at: time,
  decline_reason: z.string().nullable(),
  open_charge: z.string().nullable().describe('The key of a charge whose outcome is not known yet.'),
});
const listed = subscription.extend({ user: z.string(), charge_error: z.string().nullable() });
const billing = z.object({
  plan: z.string().describe('The plan that the user has now.'),
  subscription: subscription.nullable(),
  balances: z.array(z.object(money)),
});
const entry = z.object({
  id: z.int(),
  kind: z.enum(ENTRY_KINDS),
  key: z.string(),
  ...money,
  memo: z.string().nullable(),
  plan: z.string().nullable(),
  paid_from: time,
  paid_until: time,
  created_at: z.date(),
});

const list = <Item extends z.ZodType>(item: Item) => ({
  tags,
  querystring: listQuery,
  response: { 200: listOf(item) },
});
const ofPlan = { tags, params: z.object({ plan: planId }) };
const ofUser = { tags, params: userParams, response: { 200: billing } };

export const billingRoutes: Routes = (app, services) => {
  app.get('/v1/plans', { schema: { ...list(plan), summary: 'List plans' } }, ({ query }) => listPlans(services, query));

  app.put(
    '/v1/plans/:plan',
    { schema: { ...ofPlan, summary: 'Define or change a plan', body: planInput, response: { 200: plan } } },
    ({ params, body }) => putPlan(services, { id: params.plan, ...body }),
  );

  app.delete(
    '/v1/plans/:plan',
    { schema: { ...ofPlan, summary: 'Remove a plan that has no subscribers', response: { 204: noContent } } },
    async ({ params }, reply) => {
      await deletePlan(services, params.plan);
      return reply.code(204).send();
    },
  );

  app.get('/v1/subscriptions', { schema: { ...list(listed), summary: 'List subscriptions' } }, ({ query }) =>
    listSubscriptions(services, query),
  );

  app.get(
    `${USER}/plans`,
    { schema: { ...list(plan), summary: 'List the plans that a user can choose', params: userParams } },
    ({ query }) => listPlans(services, query),
  );

  app.get(`${USER}/billing`, { schema: { ...ofUser, summary: "Read a user's plan and balance" } }, ({ params }) =>
    readBilling(services, params.user),
  );

  app.put(
    `${USER}/subscription`,
    { schema: { ...ofUser, summary: 'Subscribe, change plan or resume', body: z.strictObject({ plan: planId }) } },
    ({ params, body }) => subscribe(services, params.user, body.plan),
  );

  app.delete(`${USER}/subscription`, { schema: { ...ofUser, summary: "Cancel at the period's end" } }, ({ params }) =>
    cancelSubscription(services, params.user),
  );

  app.post(
    `${USER}/subscription/grant`,
    { config, schema: { ...ofUser, summary: 'Give a plan until a time, with no charge', body: grantInput } },
    ({ params, body }) => grantPlan(services, params.user, body),
  );

  app.post(
    `${USER}/subscription/settle`,
    { config, schema: { ...ofUser, summary: "State an open charge's outcome", body: settlementInput } },
    ({ params, body }) => settleCharge(services, params.user, body.key, body.status),
  );

  app.get(
    `${USER}/ledger`,
    { schema: { ...list(entry), summary: "List a user's ledger, newest first", params: userParams } },
    ({ params, query }) => readLedger(services, params.user, query),
  );

  app.post(
    `${USER}/credits`,
    { config, schema: { ...ofUser, summary: "Credit a user's balance", body: creditInput, response: { 200: entry } } },
    ({ params, body }) => addCredit(services, params.user, body),
  );
};
