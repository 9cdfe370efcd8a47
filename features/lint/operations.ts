import { z } from 'zod';
import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import { requireUser } from '../../platform/db/users.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import * as store from './findings-store.ts';
import { LINT_RULES, type LintRule } from './rules.ts';

type Query = ListQuery & store.FindingFilter;

const groupPlace = z.object({ count: idPlace, id: idPlace });

/**
 * An edited note shows no findings until it is parsed, since it may have become `index_only`. And whoever looks is
 * mending things, and should not wait out the gap between two wake-ups to see one go.
 */
async function settled(services: Services, user: string): Promise<Services> {
  await requireUser(services, user);
  await settle(services, { user });
  if (await store.hurryLint(services.db, user)) services.nudge();
  return services;
}

export async function listFindings(services: Services, user: string, query: Query) {
  const { db } = await settled(services, user);
  const read = (after: number | undefined, limit: number) =>
    db.snapshot((tx) => store.listFindings(tx, user, query, after ?? 0, limit));
  return readList(query, idPlace, read, ({ id }) => id);
}

export async function listTargets(services: Services, user: string, query: Query) {
  const { db } = await settled(services, user);
  const read = (after: z.infer<typeof groupPlace> | undefined, limit: number) =>
    db.snapshot((tx) => store.listTargets(tx, user, query, after, limit));
  return readList(query, groupPlace, read, ({ count, id }) => ({ count, id }));
}

export async function listRules(services: Services, user: string) {
  const { db } = await settled(services, user);
  return { items: await db.snapshot((tx) => store.summariseRules(tx, user, LINT_RULES)), next: null };
}

export async function dismissFinding({ db }: Services, user: string, id: number, dismissed: boolean): Promise<void> {
  await requireUser({ db }, user);
  if (await store.dismissFinding(db, user, id, dismissed)) return;
  throw new Problem('not_found', `${JSON.stringify(user)} has no finding ${id}. It may have been mended.`);
}

export async function dismissRule({ db }: Services, user: string, rule: LintRule, dismissed: boolean): Promise<void> {
  await requireUser({ db }, user);
  await store.dismissRule(db, user, rule, dismissed);
}
