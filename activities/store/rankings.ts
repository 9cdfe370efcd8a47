import { LOG_END } from '../../platform/db/change-log.ts';
import { type Database, lock, milliseconds, type Queryable, sql, table } from '../../platform/db/database.ts';
import { MINUTE, SECOND } from '../../workflows/rules/duration.ts';
import { type Item, itemKey } from '../../workflows/rules/run.ts';
import { type OwedItem, type PageOptions, readPage, type Worklist } from './items.ts';

/** A ranking is kept only if so many items follow its first page, and then so many at the most. */
const [FEWEST_KEPT, MOST_KEPT] = [100, 10_000];
/**
 * New work has a ranking made again. One of very many items is costly, and stands firm for a while: so long that ranking
 * takes about this share of a run's time, and no longer than this.
 */
const [FEWEST_FIRM, RANKING_SHARE, LONGEST_FIRM_MS] = [5000, 0.05, 5 * SECOND];
/** Work can come due by the clock alone. */
const LONGEST_KEPT_MS = 10 * MINUTE;

/** Changes with every write and every wake-up of the job. Null while a note waits to be parsed, which changes neither. */
const stampOf = (job: string) => sql`(
  SELECT concat_ws(' ', ${LOG_END}, (SELECT sum(owed) FROM nightloom.wakeups WHERE job = ${job} AND owner = ''))
  WHERE NOT EXISTS (SELECT FROM nightloom.note_heads WHERE unparsed IS NOT NULL))`;

const ofStep = ({ runId, step }: Pick<Worklist, 'runId' | 'step'>) => sql`run_id = ${runId} AND step = ${step}`;

/** The next items of the ranking that the run has kept, if that still holds. */
export async function readKeptPage(db: Queryable, list: Pick<Worklist, 'job' | 'runId' | 'step'>, page: PageOptions) {
  const rows = await db.rows<{ item: OwedItem }>(sql`
    SELECT item FROM (
      SELECT * FROM nightloom.ranked_items WHERE ${ofStep(list)} ORDER BY place LIMIT ${page.limit + page.busy.length}) next
    WHERE key <> ALL (${page.busy}::text[]) AND (now() < firm_until OR now() < expires_at AND stamp = ${stampOf(list.job)})
    ORDER BY place LIMIT ${page.limit}`);
  return rows.map(({ item }) => item);
}

/** Ranks all that is owed and gives the first page. A long ranking is kept for the pages after it. */
export async function rankAndKeep(db: Database, list: Worklist, page: PageOptions): Promise<OwedItem[]> {
  const startedAt = performance.now();
  const { stamp, stale, ranked } = await db.snapshot(async (tx) => ({
    ...(await tx.one<{ stamp: string | null; stale: boolean }>(sql`
      SELECT ${stampOf(list.job)} AS stamp, EXISTS (SELECT FROM nightloom.ranked_items WHERE ${ofStep(list)}) AS stale`)),
    ranked: await readPage(tx, list, { ...page, limit: MOST_KEPT }),
  }));
  const kept = ranked.length >= page.limit + FEWEST_KEPT ? ranked : [];
  const rows = kept.map(({ nextReadyAt, ...item }, place) => ({ key: itemKey(item), place, item }));
  const firmMs =
    kept.length < FEWEST_FIRM ? 0 : Math.min(LONGEST_FIRM_MS, (performance.now() - startedAt) / RANKING_SHARE);
  if (stale || rows.length > 0) {
    await db.transaction(async (tx) => {
      await lock(tx, `ranking:${list.runId}`);
      await tx.run(sql`DELETE FROM nightloom.ranked_items WHERE ${ofStep(list)}`);
      await tx.run(sql`
        INSERT INTO nightloom.ranked_items (run_id, step, key, place, item, stamp, firm_until, expires_at)
        SELECT r.id, ${list.step}::text, given.*, ${stamp}::text, now() + ${milliseconds(firmMs)},
          least(${ranked[0]?.nextReadyAt ?? null}::timestamptz, now() + ${milliseconds(LONGEST_KEPT_MS)})
        FROM ${table(rows, 'key text, place int, item jsonb')} given, nightloom.job_runs r
        WHERE r.id = ${list.runId} AND r.finished_at IS NULL ON CONFLICT DO NOTHING`);
    });
  }
  return ranked.slice(0, page.limit);
}

/** Takes items that have had their try out of the ranking. */
export async function dropFromRanking(db: Queryable, runId: number, step: string, items: Item[]): Promise<void> {
  await db.run(sql`
    DELETE FROM nightloom.ranked_items WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM nightloom.ranked_items WHERE ${ofStep({ runId, step })} AND key = ANY (${items.map(itemKey)}::text[])
      FOR UPDATE SKIP LOCKED))`);
}
