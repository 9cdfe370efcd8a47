import { promptVersion } from '../models/answer.ts';
import { type Queryable, type Sql, sql } from '../platform/db/database.ts';
import type { Item } from '../workflows/rules/run.ts';
import { findIdleUsers, withoutIdleUsers } from './idle-users.ts';
import { type Job, modelFor, type Scope, type Step } from './job.ts';
import type { Services } from './services.ts';
import { type Backlog, isChangedNote, readBacklog, type Worklist } from './store/items.ts';
import { hasMarker, leftovers } from './store/markers.ts';
import type { Run } from './store/runs.ts';

const promptVersions = new WeakMap<Step, string>();

export function recipeOf(step: Step, model: string): string {
  if (step.executor !== 'model') return '';
  if (!promptVersions.has(step)) promptVersions.set(step, (step.prompts ?? []).map(promptVersion).join(','));
  return `${model} ${promptVersions.get(step)}`;
}

/** A run, or as much of one as a look at the backlog or a dry run has. */
export type Occasion = Run | Pick<Scope, 'user' | 'since' | 'explicit'>;

export async function scopeOf(
  { db, settings }: Pick<Scope, 'db' | 'settings'>,
  job: Job,
  step: Step,
  occasion: Occasion,
): Promise<Scope> {
  const { user, since } = occasion;
  const [run, explicit] =
    'id' in occasion ? [occasion, occasion.triggers.includes('request')] : [null, occasion.explicit];
  const chosen = user !== null && step.executor === 'model' ? await job.keyed?.perUser?.modelOf(db, user) : undefined;
  const model = chosen ?? (await modelFor(job, { db, settings }));
  return { db, settings, user, since, explicit, run, model, recipe: recipeOf(step, model), mayBeOwed: () => sql`true` };
}

async function dueOf(job: Job, step: Step, scope: Scope): Promise<Sql> {
  const due = () => step.due?.(scope) ?? sql`SELECT ${scope.user}::text AS user_id, '' AS item`;
  const marked = job.marker && (await hasMarker(scope.db, await job.marker(scope.settings, scope.db)));
  return marked ? leftovers(scope.db, job.name, step.name, due) : due();
}

export async function worklistOf(job: Job, step: Step, scope: Scope, db: Queryable = scope.db): Promise<Worklist> {
  const { user, explicit, recipe } = scope;
  return {
    job: job.name,
    step: step.name,
    due: await dueOf(job, step, { ...scope, db }),
    recipe,
    user,
    // Switching off a user's own workflow stops only what is automatic.
    switches: step.ignoresSwitch || (job.keyed?.perUser && explicit && user !== null) ? null : job,
    runId: scope.run?.id ?? null,
    // A step without items is the job itself, and to set it aside for a day would stop the job in silence.
    skipsBackoff: explicit || !step.due,
  };
}

/** For reading all of a step's items, where `worklistOf` is enough to find one. */
export async function wholeListOf(job: Job, step: Step, scope: Scope): Promise<Worklist> {
  const ofChanged = step.byNote ? () => dueOf(job, step, { ...scope, mayBeOwed: isChangedNote }) : undefined;
  return withoutIdleUsers(job, scope, await worklistOf(job, step, scope), ofChanged);
}

/** For finding one item. One that covers several notes has no key to be looked up by, so its user's changes are read. */
export function listAround(
  job: Job,
  step: Step,
  scope: Scope,
  item: Item,
  db: Queryable = scope.db,
): Promise<Worklist> {
  const byChanges = step.byNote && item.noteId === null && item.user !== null;
  return byChanges ? wholeListOf(job, step, { ...scope, db, user: item.user }) : worklistOf(job, step, scope, db);
}

/** Idle is one for whom even a request would find nothing, since what waits for a time comes due without a write. */
export function recordIdleUsers(services: Services, job: Job, run: Run): Promise<void> {
  async function widest(step: Step, ofChanged: boolean): Promise<Worklist> {
    const scope = await scopeOf(services, job, step, { ...run, triggers: ['request'] });
    const list = await worklistOf(job, step, ofChanged && step.byNote ? { ...scope, mayBeOwed: isChangedNote } : scope);
    return { ...list, switches: null, runId: null };
  }
  return findIdleUsers(services, job, run, (ofChanged) =>
    Promise.all(job.steps.map((step) => widest(step, ofChanged))),
  );
}

/** What a job's steps owe, taken together. A step without `due` owes something only to a run that has not done it. */
export async function backlogOf(services: Services, job: Job, steps: Step[], occasion: Occasion): Promise<Backlog> {
  const backlogs: Backlog[] = [];
  for (const step of steps.filter(({ due }) => due || 'id' in occasion)) {
    const list = await wholeListOf(job, step, await scopeOf(services, job, step, occasion));
    backlogs.push(await services.db.snapshot((tx) => readBacklog(tx, list)));
  }
  const sum = (field: 'items' | 'ready' | 'retries' | 'setAside') =>
    backlogs.reduce((total, each) => total + each[field], 0);
  const least = <T extends number | Date>(values: (T | null)[]) =>
    values.filter((value) => value !== null).sort((a, b) => Number(a) - Number(b))[0] ?? null;
  return {
    items: sum('items'),
    ready: sum('ready'),
    retries: sum('retries'),
    setAside: sum('setAside'),
    oldestAt: least(backlogs.map((backlog) => backlog.oldestAt)),
    readyInMs: least(backlogs.map((backlog) => backlog.readyInMs)),
    alarmInMs: least(backlogs.map((backlog) => backlog.alarmInMs)),
  };
}
