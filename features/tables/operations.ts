import type { Services } from '../../activities/services.ts';
import { persistently } from '../../activities/sweep/commit.ts';
import { giveWay, isContention, type Queryable } from '../../platform/db/database.ts';
import { readMigrations } from '../../platform/db/migrate.ts';
import { packagePath } from '../../platform/package-root.ts';
import { messageOf, Problem } from '../../platform/problem.ts';
import { findRelation, relationOf } from './catalogue-store.ts';
import { type Columns, EVENTS, layoutOf, type Relation, triggersOf } from './mapping.ts';
import { checkedLayout, doPage } from './pages.ts';
import { followScript, unfollowScript } from './scripts-store.ts';
import * as store from './store.ts';

const REASONS: Record<string, string> = {
  no_user: 'Its user is NULL.',
  bad_user: 'Its user is not 1 to 128 printable characters.',
  no_key: 'Its key is NULL.',
  long_key: 'Its key is longer than 1,024 bytes.',
  no_text: 'Its text is NULL.',
  long_text: 'Its text is larger than 5 MB.',
  bad_date: 'A date lies outside the years 1 to 9999.',
  taken: 'Another note has its key.',
};

export interface TableStatus {
  name: string;
  /** Null once it is being removed. */
  table: string | null;
  state: 'backfilling' | 'following' | 'catching up' | 'broken' | 'removing';
  /** Why it is broken. */
  fault: string | null;
  compared_at: Date | null;
  refused: number;
  /** Deleted users, whose rows are left out. */
  erased_users: number;
}

/** Its triggers stay with a table that is renamed, and its name with one that is made anew. */
function followerOf<T extends store.Followed>(all: T[], relation: Relation): T | undefined {
  return (
    all.find(({ name }) => triggersOf(relation, name).length > 0) ??
    all.find(({ mapping }) => mapping?.schema === relation.schema && mapping.table === relation.table)
  );
}

/** An application that shares the role nightloom makes its tables in our schema, unless it names another. */
async function isForeign({ schema, table }: Relation): Promise<boolean> {
  if (schema !== 'nightloom') return !schema.startsWith('pg_');
  const migrations = await readMigrations(packagePath('platform/db/migrations'));
  return table !== 'migrations' && !migrations.some(({ text }) => text.includes(`CREATE TABLE nightloom.${table} `));
}

/** Checks the request against the table, and changes nothing. A table that is followed already needs no `columns`. */
export async function planFollow(
  { db, settings }: Services,
  table: string,
  asked: { name?: string; columns?: Columns },
) {
  const relation = await findRelation(db, table);
  if (!relation) {
    throw new Problem('not_found', `There is no table ${table} in Nightloom's database. DATABASE_URL must name yours.`);
  }
  if (!(await isForeign(relation))) throw new Problem('usage', `${relation.path} is not an application's table.`);
  const all = await store.listFollowed(db);
  const earlier = followerOf(all, relation);
  const name = asked.name ?? earlier?.name ?? relation.table;
  if (earlier && earlier.name !== name) {
    throw new Problem(
      'conflict',
      `${relation.path} is followed as ${earlier.name}. Unfollow it to give it another name.`,
    );
  }
  const { mapping } = all.find((each) => each.name === name) ?? {};
  const other = !earlier && mapping && (await relationOf(db, mapping));
  if (other) throw new Problem('conflict', `${other.path} is followed as ${name}. Give this one a --name.`);
  const columns = asked.columns ?? mapping?.columns;
  if (!columns) throw new Problem('usage', 'Say which columns hold the notes, with --user and --text at least.');
  const layout = layoutOf(name, relation, { columns, zone: mapping?.zone ?? settings.timezone });
  return { layout, estimatedRows: relation.estimatedRows, script: followScript(layout) };
}

/** `table` may also be its name with us, which is all that is left of one that was dropped, or of restored notes. */
export async function planUnfollow({ db }: Services, table: string, keepNotes: boolean) {
  const [all, relation] = [await store.listFollowed(db), await findRelation(db, table)];
  const followed = all.find(({ name }) => name === table) ?? (relation && followerOf(all, relation));
  const name = followed?.name ?? table;
  const notes = await store.countNotes(db, name);
  if (!followed && notes === 0) {
    throw new Problem('not_found', `${table} is not followed. \`nightloom follow\` lists the tables that are.`);
  }
  return { name, notes, script: unfollowScript(name, keepNotes) };
}

/** Does in this process what the job would, so that no service is needed. The job takes over if it is stopped. */
export async function finishPages(
  { db }: Services,
  name: string,
  signal: AbortSignal,
  onRead?: (rows: number) => void,
) {
  async function nextPage(tx: Queryable) {
    const followed = await store.holdFollowed(tx, { name });
    if (!followed || (followed.phase === null && followed.ended_at)) return { done: true, rowsRead: 0 };
    await giveWay(tx);
    const page = await doPage(tx, followed);
    if (!page.done) await store.lease(tx, name);
    return page;
  }
  for (;;) {
    const page = await persistently(db, signal, nextPage).catch((error) => {
      if (!isContention(error)) throw error;
    });
    if (page?.done) return;
    if (page) onRead?.(page.rowsRead);
  }
}

async function faultOf(db: Queryable, { name, mapping, failure }: store.Followed): Promise<string | null> {
  if (!mapping) return null;
  const relation = await relationOf(db, mapping);
  try {
    checkedLayout(name, mapping, relation);
  } catch (error) {
    return messageOf(error);
  }
  const firing = relation && triggersOf(relation, name).filter(({ fires }) => fires);
  if (firing?.length !== EVENTS.length) return 'A trigger on it is missing or disabled.';
  return failure && `Its trigger fails with the SQLSTATE ${failure}.`;
}

export async function listTables(db: Queryable): Promise<TableStatus[]> {
  const tables: TableStatus[] = [];
  for (const followed of await store.listFollowed(db)) {
    const { name, mapping, phase, ended_at, refused, erased } = followed;
    const fault = await faultOf(db, followed);
    const isBehind = followed.requested || (phase !== null && followed.expected);
    const sound = !ended_at ? 'backfilling' : isBehind ? 'catching up' : 'following';
    const [table, state] = mapping
      ? ([`${mapping.schema}.${mapping.table}`, fault ? 'broken' : sound] as const)
      : ([null, 'removing'] as const);
    tables.push({ name, table, state, fault, compared_at: ended_at, refused, erased_users: erased });
  }
  return tables;
}

export async function listRefusedRows(db: Queryable, name: string, limit: number) {
  const rows = await store.listRefused(db, name, limit);
  return rows.map(({ user, key, reason }) => ({ user, key, code: reason, reason: REASONS[reason] }));
}
