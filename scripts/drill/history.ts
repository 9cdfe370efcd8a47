import { join } from 'node:path';
import { claimFolder } from '../../features/digests/files/folder.ts';
import { planFollow } from '../../features/tables/operations.ts';
import { runScript } from '../../features/tables/scripts-store.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { raw, sql } from '../../platform/db/database.ts';
import { newWebhookSecret } from '../../test/support/webhook-secret.ts';
import { readSettings } from '../../workers/settings.ts';
import { DAY } from '../../workflows/rules/duration.ts';
import { MARK, passageOf } from './texts.ts';

/** Noon in UTC is on the same day in all of these. */
const ZONES = ['UTC', 'Asia/Shanghai', 'America/New_York'];
/** In days. The first lie within the daily jobs' catch-up, and the last in a week and a month that have closed. */
export const AGES = [3, 5, 9, 11, 40];

export const noonAgo = (days: number) => new Date((Math.floor(Date.now() / DAY) - days + 0.5) * DAY);

/** A database that has been in use for a while, so that the jobs which follow the calendar have work. */
export async function writeHistory({ db, users, random, folder, outside, journal }) {
  async function note(user: string, key: string, body: string, at: Date) {
    journal.put(user, key, body).acknowledged = true;
    const { id } = await db.one(sql`
      INSERT INTO nightloom.notes (user_id, key, body, created_at, updated_at)
      VALUES (${user}, ${key}, ${body}, ${at}, ${at}) RETURNING id`);
    return id;
  }

  for (const [index, user] of users.entries()) {
    const settings = { notify: { webhook_url: `${outside.url}/hook`, webhook_secret: newWebhookSecret() } };
    await db.run(sql`
      INSERT INTO nightloom.users (id, timezone, settings)
      VALUES (${user}, ${ZONES[index % ZONES.length]}, ${JSON.stringify(settings)})
      ON CONFLICT (id) DO UPDATE SET timezone = excluded.timezone, settings = excluded.settings`);
    const [body, at] = [passageOf(random), noonAgo(AGES[0])];
    const id = await note(user, 'kept.md', body, at);
    if (index % 5 !== 0) continue;

    await note(user, 'oldest.md', passageOf(random), noonAgo(AGES.at(-1)));
    await note(user, 'copy.md', body, new Date(Number(at) + 1000));
    await db.run(sql`
      INSERT INTO nightloom.chunk_vectors (note_id, chunk_hash, user_id, model, signs, embedding)
      VALUES (${id}, md5(${body}), ${user}, 'earlier:latest', '1', '{1}')`);
    await db.run(sql`
      INSERT INTO nightloom.tags (user_id, key, name, emptied_at) VALUES (${user}, 'old', 'old', ${noonAgo(40)})`);
    await db.run(sql`
      WITH flat AS (INSERT INTO nightloom.notes (user_id, key, body) VALUES (${user}, 'table.csv', ${MARK}) RETURNING id)
      INSERT INTO nightloom.documents (note_id, format, bytes) SELECT id, 'csv', ${Buffer.from(`Plant,Kg\n${MARK},1`)} FROM flat`);
    const digests = join(folder, 'digests', user);
    await claimFolder(digests);
    await db.run(
      sql`INSERT INTO nightloom.digest_folders (user_id, folder, active) VALUES (${user}, ${digests}, true)`,
    );
  }

  await drainOutbox(db);
  await db.run(sql`UPDATE nightloom.note_heads SET written_at = ${noonAgo(AGES[0])}`);
  await db.run(sql`UPDATE nightloom.system_configs SET updated_at = ${noonAgo(3)} WHERE key = 'database_id'`);
  await db.run(
    raw(`CREATE TABLE public.diary (id bigint PRIMARY KEY, author text NOT NULL, entry text NOT NULL);
      INSERT INTO public.diary VALUES (0, '${users[0]}', '${journal.add('entry', users[0], passageOf(random)).text}')`),
  );
  journal.things.at(-1).acknowledged = true;
  const columns = { user: 'author', key: ['id'], text: 'entry' };
  const { script } = await planFollow({ db, settings: readSettings({}) } as any, 'diary', { columns });
  await runScript(db, 'diary', script, false);
  await db.run(sql`INSERT INTO nightloom.plans VALUES ('pro', 900, 'EUR', 'month')`);
}
