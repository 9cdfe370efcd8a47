import { randomUUID } from 'node:crypto';
import type { Command } from 'commander';
import type { z } from 'zod';
import type { Services } from '../../activities/services.ts';
import { type List, type ListQuery, MAX_LIST_LIMIT } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { asUser, jsonOption, report } from '../../platform/system/terminal.ts';
import type { CliCommand, WithServices } from '../feature.ts';
import { describeBilling, describePrice, ledgerTable, planTable, subscriptionTable } from './cli-text.ts';
import { creditInput, grantInput, planId, planInput, settlementInput } from './input.ts';
import { addCredit, readLedger } from './ledger.ts';
import { formatMoney } from './money.ts';
import { BILLING_IS_OFF, deletePlan, listPlans, putPlan } from './plans.ts';
import {
  type Billing,
  cancelSubscription,
  grantPlan,
  listSubscriptions,
  readBilling,
  settleCharge,
  subscribe,
} from './subscriptions.ts';

type Flags = { user: string; json?: boolean; cursor?: string };

/** By the rules of the routes. */
function checked<Shape extends z.ZodType>(shape: Shape, given: unknown): z.output<Shape> {
  const { data, error } = shape.safeParse(given);
  if (!error) return data;
  const [{ path = [], message = '' } = {}] = error.issues;
  throw new Problem('usage', `${[...path, message].join(': ')}.`);
}

/** `9.00` must not pass for 9 minor units. */
const minorUnits = (text: string) => (/^-?\d+$/.test(text) ? Number(text) : text);

const add = (parent: Command, usage: string, about: string, isDefault = false) =>
  parent.command(usage, { isDefault }).description(about).addOption(jsonOption());
const forUser = (command: Command) => command.requiredOption('--user <id>', 'whose', asUser);

function listing<Row>(
  withServices: WithServices,
  command: Command,
  read: (services: Services, query: ListQuery, user: string) => Promise<List<Row>>,
  table: (rows: Row[]) => string[],
  empty: string,
) {
  command.option('--cursor <cursor>', 'go on from an earlier page').action((flags: Flags) =>
    withServices(async (services) => {
      const list = await read(services, { limit: MAX_LIST_LIMIT, cursor: flags.cursor }, flags.user);
      const more = list.next ? [`There are more: --cursor ${list.next}`] : [];
      report(flags, list, () => (list.items.length > 0 ? [...table(list.items), ...more] : empty));
    }),
  );
}

const showing = (withServices: WithServices, flags: Flags, work: (services: Services) => Promise<Billing>) =>
  withServices(async (services) => {
    const billing = await work(services);
    report(flags, billing, () => describeBilling(billing));
  });

function addPlans(withServices: WithServices, plans: Command) {
  listing(withServices, add(plans, 'list', 'show them', true), listPlans, planTable, BILLING_IS_OFF);

  add(plans, 'set <plan> <price> <currency>', 'define or change one, with its price in minor units such as cents')
    .option('--interval <interval>', 'month or year', 'month')
    .action((id: string, price: string, currency: string, flags: Flags & { interval: string }) => {
      const terms = checked(planInput, { price: minorUnits(price), currency, interval: flags.interval });
      const plan = { id: checked(planId, id), ...terms };
      return withServices(async (services) =>
        report(flags, await putPlan(services, plan), () => `${id} costs ${describePrice(plan)}.`),
      );
    });

  add(plans, 'remove <plan>', 'remove one that has no subscribers').action((id: string, flags: Flags) =>
    withServices(async (services) => {
      await deletePlan(services, checked(planId, id));
      report(flags, { removed: id }, () => `${id} is removed.`);
    }),
  );
}

export const billingCommand: CliCommand = (program, withServices) => {
  const billing = program.command('billing').description('plans, subscriptions and balances');
  addPlans(withServices, billing.command('plans').description('list, define and remove plans'));
  listing(
    withServices,
    add(billing, 'subscriptions', 'list them'),
    listSubscriptions,
    subscriptionTable,
    'Nobody has subscribed.',
  );

  forUser(add(billing, 'show', "show a user's plan and balance")).action((flags: Flags) =>
    showing(withServices, flags, (services) => readBilling(services, flags.user)),
  );

  forUser(add(billing, 'subscribe <plan>', 'subscribe, change plan at the next renewal, or resume')).action(
    (plan: string, flags: Flags) =>
      showing(withServices, flags, (services) => subscribe(services, flags.user, checked(planId, plan))),
  );

  forUser(add(billing, 'cancel', "cancel at the period's end")).action((flags: Flags) =>
    showing(withServices, flags, (services) => cancelSubscription(services, flags.user)),
  );

  forUser(add(billing, 'grant <plan> <until>', 'give a plan until a date or time, with no charge'))
    .option('--no-renew', 'let it end then')
    .action((plan: string, until: string, flags: Flags & { renew: boolean }) => {
      const grant = checked(grantInput, { plan, until, renews: flags.renew ? undefined : false });
      return showing(withServices, flags, (services) => grantPlan(services, flags.user, grant));
    });

  forUser(add(billing, 'settle <key> <status>', 'state that an open charge was paid or declined')).action(
    (key: string, given: string, flags: Flags) => {
      const { status } = checked(settlementInput, { key, status: given });
      return showing(withServices, flags, (services) => settleCharge(services, flags.user, key, status));
    },
  );

  forUser(add(billing, 'credit <amount> <currency>', 'add minor units to a balance, or take them off with a minus'))
    .option('--key <key>', "such as a transfer's number: a repeat with the same key adds nothing")
    .option('--memo <text>', 'shown in the ledger')
    .action((amount: string, currency: string, flags: Flags & { key?: string; memo?: string }) => {
      const { user, key = randomUUID(), memo } = flags;
      const credit = checked(creditInput, { key, amount: minorUnits(amount), currency, memo });
      return withServices(async (services) => {
        const entry = await addCredit(services, user, credit);
        report(flags, entry, () => `Entry ${entry.id} credits ${user} with ${formatMoney(entry.amount, currency)}.`);
      });
    });

  listing(
    withServices,
    forUser(add(billing, 'ledger', "list a user's ledger, newest first")),
    (services, query, user) => readLedger(services, user, query),
    ledgerTable,
    'The ledger is empty.',
  );
};
