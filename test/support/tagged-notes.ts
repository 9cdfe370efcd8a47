import type { Services } from '../../activities/services.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { type Queryable, sql } from '../../platform/db/database.ts';
import { until } from './servers.ts';

/** What readers see of a note, beside its body. */
export function shown(db: Queryable, user: string, key: string) {
  const tagsFrom = (source: string) => sql`ARRAY(
    SELECT t.name FROM nightloom.note_tags nt JOIN nightloom.tags t ON t.id = nt.tag_id
    WHERE nt.note_id = n.id AND nt.source = ${source} ORDER BY t.name COLLATE "C")`;
  return db.one<{ title: string | null; auto: string[]; own: string[]; revision: number }>(sql`
    SELECT s.title, n.revision, ${tagsFrom('auto')} AS auto, ${tagsFrom('user')} AS own
    FROM nightloom.notes n JOIN nightloom.shown_notes s USING (id) WHERE n.user_id = ${user} AND n.key = ${key}`);
}

/** A promise for a script to wait on, and the means to end the wait. */
export function latch() {
  let open = () => {};
  const opened = new Promise<undefined>((resolve) => {
    open = () => resolve(undefined);
  });
  return { open, opened };
}

/** Makes every note look as if it was written `restedFor` ago, and waits for a run that nobody asked for. */
export async function wakeAndWait({ services }: { services: Services }, job: string, restedFor: string) {
  const { db, dispatcher } = services;
  await drainOutbox(db);
  await db.run(sql`UPDATE nightloom.note_heads SET written_at = now() - ${restedFor}::interval`);
  const { last } = await db.one<{ last: number }>(sql`SELECT coalesce(max(id), 0) AS last FROM nightloom.job_runs`);
  await dispatcher.wake(job, { trigger: 'write' });
  await until('a run has ended', () =>
    db.first(sql`SELECT FROM nightloom.job_runs WHERE id > ${last} AND finished_at IS NOT NULL`),
  );
}
