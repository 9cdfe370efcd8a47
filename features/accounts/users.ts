import { requireExecutor } from '../../activities/executors.ts';
import { type Job, unknownJob } from '../../activities/job.ts';
import { endWorkflowsOf } from '../../activities/registry.ts';
import type { Services } from '../../activities/services.ts';
import { ModelUnavailable, runsElsewhere } from '../../models/errors.ts';
import { reasoningRefusal } from '../../models/gate.ts';
import { isCloudModel, isReasoningModel } from '../../models/model-names.ts';
import type { Queryable } from '../../platform/db/database.ts';
import * as store from '../../platform/db/users.ts';
import { noSuchUser, requireUser } from '../../platform/db/users.ts';
import { oweWakeup } from '../../platform/db/wakeups.ts';
import { type ListQuery, readList, textPlace } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { within } from '../../platform/time/deadline.ts';
import { isSwitchedOff, mergeSettings, type UserSettings, withoutSecrets } from '../../platform/user-settings.ts';
import { SECOND } from '../../workflows/rules/duration.ts';
import { endRenewal, lockAccount, renewalKey, reportAbandonedCharge } from '../billing/index.ts';
import { BLOG_JOB } from '../blog/index.ts';
import { digestFileName, holdFolder, listFiles, removeFile } from '../digests/index.ts';
import { forgetDeparture, oplogGc } from '../monitoring/index.ts';
import { isWebhookSecret, WEBHOOK_SECRET_RULE } from '../notifications/index.ts';

const INSPECTION_LIMIT_MS = 3 * SECOND;
const FAREWELL_LIMIT_MS = 2 * SECOND;

/** What is left out stays as it is stored, and null clears. */
export interface UserPatch {
  timezone?: string | null | undefined;
  language?: string | null | undefined;
  settings?: UserSettings | null | undefined;
}

const shown = (user: store.User): store.User => ({ ...user, settings: withoutSecrets(user.settings) });

/** A model that its server cannot be asked about now is accepted: the gate looks again before it is used. */
async function refusalOf({ gate }: Services, model: string): Promise<string | undefined> {
  if (isCloudModel(model)) return runsElsewhere(model).message;
  if (isReasoningModel(model)) return reasoningRefusal(model);
  const signal = AbortSignal.timeout(INSPECTION_LIMIT_MS);
  try {
    return (await gate.inspect(model, signal)).reasoning ? reasoningRefusal(model) : undefined;
  } catch (error) {
    if (error instanceof ModelUnavailable) return error.code === 'model_refused' ? error.message : undefined;
    if (!signal.aborted) throw error;
  }
}

async function checkSettings(services: Services, { jobs, graphify, notify }: UserSettings): Promise<void> {
  for (const [name, choice] of Object.entries(jobs ?? {})) {
    const known = services.jobs.some((job) => job.name === name);
    if (choice && !known) throw new Problem('invalid', unknownJob(services.jobs, name));
  }
  const secret = notify?.webhook_secret;
  if (typeof secret === 'string' && !isWebhookSecret(secret)) throw new Problem('invalid', WEBHOOK_SECRET_RULE);
  const model = graphify?.auto_evolve?.model;
  const refusal = model && (await refusalOf(services, model));
  if (refusal) throw new Problem('invalid', refusal);
}

/** For each job, what this user has chosen for it. */
async function choicesOf(tx: Queryable, jobs: readonly Job[], user: store.User): Promise<string[]> {
  const choices: string[] = [];
  for (const job of jobs) {
    const zone = job.triggers.zone && user.timezone;
    choices.push(
      JSON.stringify([
        isSwitchedOff(user.settings, job.switches),
        zone,
        await job.keyed?.perUser?.modelOf(tx, user.id),
      ]),
    );
  }
  return choices;
}

/** Makes or changes a user, and wakes each job that the change concerns. */
export async function putUser(services: Services, id: string, patch: UserPatch): Promise<store.User> {
  const { db, jobs } = services;
  await checkSettings(services, patch.settings ?? {});
  const writer = patch.settings?.blog?.executor;
  if (writer) requireExecutor(services.settings, { user: id, job: BLOG_JOB }, writer);
  const user = await db.transaction(async (tx) => {
    const old = await store.lockUser(tx, id);
    const { timezone = old.timezone, language = old.language, settings: change = {} } = patch;
    const settings = (mergeSettings(old.settings, change) ?? {}) as UserSettings;
    if (change?.notify && settings.notify?.webhook_url && !settings.notify.webhook_secret) {
      throw new Problem('invalid', `A webhook_url needs a webhook_secret to sign with. ${WEBHOOK_SECRET_RULE}`);
    }
    const before = await choicesOf(tx, jobs, old);
    const updated = await store.updateUser(tx, { ...old, timezone, language, settings });
    const after = await choicesOf(tx, jobs, updated);
    for (const job of jobs.filter((_, index) => before[index] !== after[index])) {
      await oweWakeup(tx, job.name, 'retry', job.keyed?.perUser ? id : null);
    }
    return updated;
  });
  services.nudge();
  return shown(user);
}

export async function getUser(services: Services, id: string): Promise<store.User> {
  return shown(await requireUser(services, id));
}

export function listUsers({ db }: Services, query: ListQuery) {
  const read = async (after = '', limit: number) => (await store.listUsers(db, after, limit)).map(shown);
  return readList(query, textPlace, read, (user) => user.id);
}

/** Those that a person has edited are theirs. A folder that was turned off may be long gone, and holds nothing up. */
async function removeDigestFiles(tx: Queryable, user: string): Promise<void> {
  await holdFolder(tx, user);
  for (const file of await listFiles(tx, user)) {
    await removeFile(file.folder, digestFileName(file), file.hashes).catch((cause) => {
      if (!file.active) return;
      throw new Problem(
        'conflict',
        'The user was not deleted, because the files in their digest folder cannot be removed. Make it reachable and writable, or turn it off with `nightloom digests folder --off`.',
        { cause },
      );
    });
  }
}

/** The files go first, since only the rows know of them. Workflows that cannot be told now are told by a job. */
export async function deleteUser(services: Services, id: string): Promise<void> {
  const { db, log } = services;
  const subscription = await db.unhurried.transaction(async (tx) => {
    await removeDigestFiles(tx, id);
    const account = await lockAccount(tx, id);
    if (!(await store.deleteUser(tx, id))) throw noSuchUser(id);
    if (account?.subscription) await reportAbandonedCharge(tx, renewalKey(account.subscription));
    return account?.subscription;
  });
  try {
    await within(FAREWELL_LIMIT_MS, Promise.all([endWorkflowsOf(services, id), endRenewal(services, subscription)]));
    await forgetDeparture(db, { name: id });
  } catch (error) {
    log.warn({ error }, "A deleted user's workflow could not be told to end. It is told when Temporal is back.");
    await oweWakeup(db, oplogGc.name, 'retry');
  }
}
