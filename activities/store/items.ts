import { keysLoggedSince } from '../../platform/db/change-log.ts';
import { join, type Queryable, raw, type Sql, sql, table } from '../../platform/db/database.ts';
import { isSwitchedOn, type Switches } from '../../platform/db/users.ts';
import { type Item, itemKey } from '../../workflows/rules/run.ts';

/** A row of a step's `due` query. docs/extending.md says what each column does. */
export interface DueRow {
  item: string | number;
  user_id?: string | null;
  note_id?: number | null;
  input_hash?: string | number | null;
  since?: Date | null;
  dated?: Date | null;
  fresh?: boolean | null;
  not_before?: Date | null;
  alarm_at?: Date | null;
  host?: string | null;
  weight?: number | null;
}

/** The Postgres type that each optional column is read as. */
export const DUE_COLUMNS: Record<Exclude<keyof DueRow, 'item'>, string> = {
  user_id: 'text',
  note_id: 'bigint',
  input_hash: 'text',
  since: 'timestamptz',
  dated: 'timestamptz',
  fresh: 'boolean',
  not_before: 'timestamptz',
  alarm_at: 'timestamptz',
  host: 'text',
  weight: 'float8',
};

const DEFAULTS = join(Object.entries(DUE_COLUMNS).map(([name, type]) => raw(`NULL::${type} AS ${name}`)));

/** One step's work, as one run sees it. */
export interface Worklist {
  job: string;
  step: string;
  /** The step's own query, which gives `DueRow`s. */
  due: Sql;
  recipe: string;
  user: string | null;
  /** Null where a user's switch does not count. */
  switches: Switches | null;
  /** Null outside a run. */
  runId: number | null;
  /** Each item gets a try in this run, whatever backoff it had before. */
  skipsBackoff: boolean;
  /** Only these users can be owed anything, so no other's rows are read. */
  among?: string[];
  /** And these, for the notes that changed after a place in the log. Their `due` keeps to those by `isChangedNote`. */
  changed?: { users: Place[]; due: Sql };
}

export interface Place {
  id: string;
  seq: number;
}

export const isChangedNote = (noteId: Sql) => sql`${noteId} = ANY (ARRAY(
  SELECT (SELECT note_id FROM nightloom.note_heads WHERE user_id = looked.id AND key = changed.key)
  FROM (${keysLoggedSince(sql`looked.id`, sql`looked.seq`)}) changed))`;

export const asLooked = (users: Partial<Place>[]) => table(users, 'id text, seq bigint');

export interface OwedItem extends Item {
  fresh: boolean;
  /** Missing when it has not failed at this input. */
  attempts: number | null;
}

/**
 * What is due and not yet done at this input. A column that the step's query lacks is found in `defaults`, the
 * enclosing scope. A null must not pass for an id or a hash: its item could be read, and never be marked as done.
 */
function owedTo(user: Sql | null, { job, step, due, recipe, switches, runId, skipsBackoff }: Worklist): Sql {
  const startedAt = sql`(SELECT started_at FROM nightloom.job_runs WHERE id = ${runId})`;
  const isThisItem = sql`job = ${job} AND step = ${step} AND owner = coalesce(d.user_id, '')`;
  return sql`(
    SELECT d.*, f.attempts, coalesce(f.set_aside, false) AS set_aside,
      coalesce(d.since > ${startedAt}, false) AS late,
      coalesce(d.alarm_at > coalesce(${startedAt}, now()), false) AS alarm_is_new,
      coalesce(greatest(d.not_before, d.alarm_at, CASE WHEN f.set_aside AND f.retry_at IS NULL THEN 'infinity'
        WHEN ${skipsBackoff} AND f.failed_at < coalesce(${startedAt}, now()) THEN NULL ELSE f.retry_at END),
        '-infinity') AS ready_at
    FROM (SELECT ${DEFAULTS}) defaults
    CROSS JOIN LATERAL (
      SELECT user_id::text, coalesce(item::text, '') AS item, coalesce(input_hash::text, '') AS input_hash, note_id,
        since, dated, coalesce(fresh, false) AS fresh, not_before, host::text, alarm_at,
        coalesce(weight, 0) AS weight
      FROM (${due}) given
    ) d
    LEFT JOIN nightloom.item_failures f
      ON ${isThisItem} AND f.item = d.item AND f.input_hash = d.input_hash AND f.recipe = ${recipe}
    WHERE NOT EXISTS (
        SELECT FROM nightloom.item_marks m WHERE ${isThisItem} AND m.item = d.item AND m.input_hash = d.input_hash
          AND (m.run_id IS NULL OR m.run_id = ${runId}))
      AND ${user === null ? sql`true` : sql`d.user_id = ${user}`}
      AND ${switches ? isSwitchedOn(switches, sql`d.user_id`) : sql`true`}
  )`;
}

/** For the `due` of a step that is `byNote`, where each row has a `note_id`. */
export const ofOwedNotes = (due: Sql, { mayBeOwed }: { mayBeOwed(noteId: Sql): Sql }) =>
  sql`SELECT * FROM (${due}) of_notes WHERE ${mayBeOwed(sql`note_id`)}`;

/** `OFFSET` keeps it a look at one user after another, by index, which the planner would trade for whole tables. */
function owed(list: Worklist): Sql {
  const { among, changed, switches, user } = list;
  if (!among) return owedTo(user === null ? null : sql`${user}`, list);
  const ofEach = (users: Partial<Place>[], due: Sql) => sql`
    SELECT o.* FROM (
      SELECT * FROM ${asLooked(users)} given WHERE ${switches ? isSwitchedOn(switches, sql`given.id`) : sql`true`} OFFSET 0
    ) looked, LATERAL (SELECT * FROM ${owedTo(sql`looked.id`, { ...list, due, switches: null })} o OFFSET 0) o`;
  const whole = ofEach(
    among.map((id) => ({ id })),
    list.due,
  );
  if (!changed) return sql`(${whole})`;
  const narrow = ofEach(changed.users, changed.due);
  return among.length === 0 ? sql`(${narrow})` : sql`(${whole} UNION ALL ${narrow})`;
}

/** A condition on a user of the enclosing query. It counts items that wait or are set aside too. */
export function owesAnything(list: Worklist, user: Sql): Sql {
  return sql`EXISTS (SELECT FROM ${owedTo(user, list)} o OFFSET 0)`;
}

const AS_ITEM = sql`user_id AS "user", item AS id, note_id AS "noteId", input_hash AS "inputHash", fresh, attempts`;

export interface RankedItem extends OwedItem {
  /** When the first of the list's items that wait will be ready. */
  nextReadyAt: Date | null;
}

export interface PageOptions {
  limit: number;
  busy: string[];
  afterUser: string | null;
  freshOnly: boolean;
}

/**
 * Users take turns, and each one's fresh writes come before their backlog, the weightiest and then the newest first.
 * Alarms go in their own order. Items that came after the run began are taken only while older ones remain, so that every run ends.
 */
export function readPage(db: Queryable, list: Worklist, page: PageOptions): Promise<RankedItem[]> {
  return db.rows(sql`
    SELECT ${AS_ITEM}, "nextReadyAt" FROM (
      SELECT *, bool_and(late) OVER () AS only_late,
        row_number() OVER (PARTITION BY user_id ORDER BY fresh DESC, alarm_at, weight DESC,
          coalesce(dated, since) DESC NULLS LAST, item) AS turn
      FROM (
        SELECT *, min(ready_at) FILTER (WHERE ready_at > statement_timestamp() AND isfinite(ready_at)) OVER () AS "nextReadyAt"
        FROM ${owed(list)} o) o
      WHERE ready_at <= statement_timestamp() AND (fresh OR NOT ${page.freshOnly})
        AND item || '@' || coalesce(user_id, '') <> ALL (${page.busy}::text[])
    ) ranked
    WHERE NOT only_late
    ORDER BY turn, fresh DESC, user_id <= ${page.afterUser}::text, user_id LIMIT ${page.limit}`);
}

/**
 * What can start beside the `busy` items, in the order of `readPage`. Those count toward their host's share, and as
 * older items that remain, so one that hangs does not hold up what comes due meanwhile.
 */
export function readNetworkPage(
  db: Queryable,
  list: Worklist,
  { slots, perHost, busy, afterUser }: { slots: number; perHost: number } & Pick<PageOptions, 'busy' | 'afterUser'>,
): Promise<OwedItem[]> {
  const order = sql`turn, fresh DESC, user_id <= ${afterUser}::text, user_id`;
  return db.rows(sql`
    SELECT ${AS_ITEM} FROM (
      SELECT *, row_number() OVER (PARTITION BY host ORDER BY busy DESC, ${order}) AS place FROM (
        SELECT *, bool_and(late) OVER () AS only_late, row_number() OVER (
          PARTITION BY user_id ORDER BY busy DESC, fresh DESC, coalesce(dated, since) DESC NULLS LAST, item) AS turn
        FROM ${owed(list)} o, LATERAL (SELECT item || '@' || coalesce(user_id, '') = ANY (${busy}::text[]) AS busy) b
        WHERE busy OR ready_at <= clock_timestamp()
      ) ranked
    ) placed
    WHERE NOT busy AND NOT only_late AND (host IS NULL OR place <= ${perHost})
    ORDER BY ${order} LIMIT ${slots}`);
}

export function findOwed(db: Queryable, list: Worklist, item: Item): Promise<OwedItem | undefined> {
  // Said of the step's own column too, where it can be looked up by an index.
  const due = item.id === '' ? list.due : sql`SELECT * FROM (${list.due}) listed WHERE item::text = ${item.id}`;
  return db.first(sql`
    SELECT ${AS_ITEM} FROM ${owed({ ...list, due })} o
    WHERE item = ${item.id} AND input_hash = ${item.inputHash}
      AND ${item.user === null ? sql`user_id IS NULL` : sql`user_id = ${item.user}`}
      AND ${item.noteId === null ? sql`true` : sql`note_id = ${item.noteId}`}`);
}

/** Those of the items that are still due at their input, in their order. */
export async function keepOwed(db: Queryable, list: Worklist, items: Item[]): Promise<Item[]> {
  const due = sql`SELECT * FROM (${list.due}) listed WHERE coalesce(item::text, '') = ANY (${items.map(({ id }) => id)}::text[])`;
  const found = await db.rows<OwedItem>(sql`SELECT ${AS_ITEM} FROM ${owed({ ...list, due })} o`);
  const inputs = new Map(found.map((item) => [itemKey(item), item.inputHash]));
  return items.filter((item) => inputs.get(itemKey(item)) === item.inputHash);
}

export interface Backlog {
  /** Without those set aside, and those whose alarm is yet to come. */
  items: number;
  ready: number;
  /** Those that have failed and have tries left. */
  retries: number;
  setAside: number;
  /** Since when the longest-waiting of those that are ready has been due. */
  oldestAt: Date | null;
  /** Until the next one is ready, set aside or not; 0 when one is. Null when none waits. */
  readyInMs: number | null;
  /** Until the first alarm that the run may not have seen ring; 0 when it has. Null when there is none. */
  alarmInMs: number | null;
}

export function readBacklog(db: Queryable, list: Worklist): Promise<Backlog> {
  return db.one(sql`
    SELECT count(*) FILTER (WHERE NOT set_aside AND (alarm_at > at) IS NOT TRUE) AS items,
      count(*) FILTER (WHERE set_aside) AS "setAside",
      count(*) FILTER (WHERE ready_at <= at) AS ready, count(attempts) FILTER (WHERE NOT set_aside) AS retries,
      min(greatest(since, not_before, alarm_at)) FILTER (WHERE ready_at <= at AND NOT set_aside) AS "oldestAt",
      ceil(extract(epoch FROM min(greatest(ready_at, at) - at) FILTER (WHERE ready_at < 'infinity')) * 1000)::float8 AS "readyInMs",
      ceil(extract(epoch FROM min(greatest(alarm_at, at) - at) FILTER (WHERE alarm_is_new)) * 1000)::float8 AS "alarmInMs"
    FROM ${owed(list)} o, statement_timestamp() at`);
}

export async function markDone(tx: Queryable, { job, step, runId }: Worklist, items: Item[]): Promise<void> {
  await tx.run(sql`
    WITH done AS ${table(items, '"user" text, id text, "noteId" bigint, "inputHash" text')}, forgiven AS (
      DELETE FROM nightloom.item_failures WHERE id = ANY (ARRAY(
        SELECT (SELECT f.id FROM nightloom.item_failures f
          WHERE job = ${job} AND step = ${step} AND owner = coalesce(done."user", '') AND item = done.id) FROM done))
    )
    INSERT INTO nightloom.item_marks (job, step, user_id, item, note_id, input_hash, run_id)
    SELECT ${job}::text, ${step}::text, "user", id, "noteId", "inputHash", CASE WHEN "inputHash" = '' THEN ${runId}::bigint END FROM done
    ON CONFLICT (job, step, owner, item) DO UPDATE SET
      input_hash = excluded.input_hash, note_id = excluded.note_id, run_id = excluded.run_id, done_at = now()`);
}

/** Drops the failures of items that have since changed, been done or gone. */
export async function dropStaleFailures(db: Queryable, list: Worklist): Promise<void> {
  const ofList = sql`f.job = ${list.job} AND f.step = ${list.step}
    AND ${list.user === null ? sql`true` : sql`f.owner = ${list.user}`}`;
  if (!(await db.first(sql`SELECT FROM nightloom.item_failures f WHERE ${ofList} LIMIT 1`))) return;
  await db.run(sql`
    DELETE FROM nightloom.item_failures f WHERE ${ofList} AND (f.owner, f.item) NOT IN (
      SELECT coalesce(user_id, ''), item FROM ${owed({ ...list, switches: null })} o WHERE attempts IS NOT NULL)`);
}
