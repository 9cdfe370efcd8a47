import type { Queryable } from '../../platform/db/database.ts';
import { Problem } from '../../platform/problem.ts';
import { relationOf } from './catalogue-store.ts';
import { compareRows, dropOrphans, dropStaleRecords, type Page, readAsTriggerDoes } from './comparison-store.ts';
import { type Layout, layoutOf, type Mapping, type Relation } from './mapping.ts';
import * as store from './store.ts';

/** A page that writes keeps the application from its rows until it commits. Later comparisons hardly write. */
const PAGE = { backfill: 500, comparison: 5000, orphans: 2000, removal: 1000 };

interface Progress {
  done: boolean;
  rowsRead: number;
  /** Notes that were behind although nothing had said so. */
  rescued: number;
}

/** Throws a `Problem` if the table no longer fits its mapping. */
export function checkedLayout(name: string, mapping: Mapping, relation: Relation | undefined): Layout {
  if (relation) return layoutOf(name, relation, mapping);
  throw new Problem('not_found', `The table ${mapping.schema}.${mapping.table} was dropped or renamed.`);
}

async function compare(tx: Queryable, layout: Layout, at: store.Followed): Promise<Page & { next: store.Followed }> {
  await readAsTriggerDoes(tx);
  if (at.phase === 'rows') {
    const limit = at.ended_at ? PAGE.comparison : PAGE.backfill;
    const { read, last, ...page } = await compareRows(tx, layout, at.place, limit);
    const phase = read === limit ? 'rows' : 'notes';
    return { ...page, next: { ...at, phase, place: phase === 'rows' ? last : null, rows_read: at.rows_read + read } };
  }
  const { more, ...page } = await dropOrphans(tx, layout, PAGE.orphans);
  if (!more) await dropStaleRecords(tx, layout);
  return { ...page, next: { ...at, phase: more ? 'notes' : null } };
}

/** Does the next page of a table whose row `tx` holds. The page and its place commit together. */
export async function doPage(tx: Queryable, followed: store.Followed): Promise<Progress> {
  const { name, mapping } = followed;
  if (!mapping) {
    const place = await store.removeNotes(tx, followed, PAGE.removal);
    await (place ? store.recordPage(tx, { ...followed, place }) : store.forgetTable(tx, name));
    return { done: !place, rowsRead: 0, rescued: 0 };
  }
  const layout = checkedLayout(name, mapping, await relationOf(tx, mapping));
  const at = followed.phase ? followed : await store.beginComparison(tx, followed);
  const { mended, skipped, next } = await compare(tx, layout, at);
  const rescued = mended === 0 || at.expected || (await store.isAnnounced(tx, name)) ? 0 : mended;
  if (skipped) await store.requestComparison(tx, name);
  await store.recordPage(tx, next);
  return { done: next.phase === null, rowsRead: next.rows_read, rescued };
}
