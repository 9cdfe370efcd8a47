import { closeSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { raw, sql } from '../../platform/db/database.ts';
import { MINUTE, SECOND } from '../../workflows/rules/duration.ts';
import { killEncoders } from './encoders.ts';
import { searchHistories } from './evidence.ts';
import { PROBE_USER } from './probe.ts';
import { randomOf } from './random.ts';
import { passageOf } from './texts.ts';
import { waitFor } from './waiting.ts';

/** Long enough for the writers to meet it, however soon health has named it. */
const FULL_FOR_MS = 8 * SECOND;

/** Holds the commit of an accepted edit, which comes after the file has been replaced. */
const HOLD_COMMIT = `
  CREATE OR REPLACE FUNCTION public.hold_commit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); RETURN NULL; END';
  CREATE CONSTRAINT TRIGGER hold_commit AFTER UPDATE ON nightloom.notes INITIALLY DEFERRED
    FOR EACH ROW WHEN (NEW.source LIKE 'vault:%' AND NEW.body <> OLD.body) EXECUTE FUNCTION public.hold_commit()`;

/** These come alone. Each lasts until health has named it, but for the kill, which leaves nothing to name. */
export function lastingFaultsOf(world, { naming, writeNote }) {
  const { db, http, servers, processes, disk, hub, vault } = world;
  const random = randomOf(world.seed, 'lasting faults');
  const stopEncoders = () => killEncoders(Object.values<any>(processes).map(({ pid }) => pid));

  /** Gives the encoders work for as long as health is being watched, and does `also` several times a second. */
  async function namingAmidWork(words: RegExp, also = () => {}) {
    const timers = [setInterval(() => writeNote().catch(() => {}), 2 * SECOND), setInterval(also, SECOND / 4)];
    return naming(words, Date.now()).finally(() => timers.forEach(clearInterval));
  }

  return {
    async 'full-disk'() {
      const hit = disk.fill();
      const [named] = await Promise.all([naming(/The disk .* is full/, Date.now()), sleep(FULL_FOR_MS)]);
      disk.free();
      return { hit, ...named };
    },

    async 'deleted-temporal'() {
      world.histories.push(...(await searchHistories(servers.client)));
      let named: object;
      await servers.temporal.kill(async () => {
        const beganAt = Date.now();
        rmSync(join(servers.home, 'temporal'), { recursive: true });
        await db.run(sql`INSERT INTO public.losses VALUES (now())`);
        named = await naming(/Temporal does not answer/, beganAt);
      });
      return { hit: true, ...named };
    },

    /** The note has work owed, and the session is an application's. */
    async 'locked-row'() {
      const note = world.journal.put(PROBE_USER, 'locked.md', passageOf(random));
      const session = new pg.Client({ connectionString: world.databaseUrl });
      await session.connect();
      await session.query(
        `INSERT INTO nightloom.notes (user_id, key, body) VALUES ($1, $2, $3)
         ON CONFLICT (user_id, key) DO UPDATE SET body = excluded.body`,
        [note.user, note.key, note.body],
      );
      note.acknowledged = true;
      const [, locked] = await session.query(
        `BEGIN; SELECT FROM nightloom.notes WHERE user_id = '${note.user}' AND key = '${note.key}' FOR UPDATE`,
      );
      const named = await naming(/holds locks on rows of nightloom\.notes/, Date.now());
      await session.end();
      return { hit: locked.rowCount === 1, ...named };
    },

    async 'cut-download'() {
      const cuts = hub.cuts;
      hub.mood = 'cut';
      rmSync(hub.weights);
      stopEncoders();
      const named = await namingAmidWork(/embedder could not be fetched/);
      hub.mood = undefined;
      return { hit: hub.cuts > cuts, ...named };
    },

    async 'damaged-model'() {
      hub.mood = 'away';
      const file = openSync(hub.weights, 'r+');
      writeSync(file, Buffer.alloc(4096, 0xff), 0, 4096, 2 ** 20);
      closeSync(file);
      const hit = stopEncoders() > 0;
      // The file is thrown away as soon as it is found out, and then it is the new copy that is lacking.
      const named = await namingAmidWork(/is damaged|embedder could not be fetched/);
      hub.mood = undefined;
      return { hit, ...named };
    },

    async 'crashed-encoder'() {
      let killed = 0;
      const named = await namingAmidWork(/embedder failed: its process/, () => {
        killed += stopEncoders();
      });
      return { hit: killed > 0, ...named };
    },

    async 'kill-mid-edit'() {
      const key = `edited-${world.edits.length}.md`;
      const [path, before] = [join(vault, key), `${passageOf(random)}\n`];
      const ofNote = sql`user_id = ${PROBE_USER} AND key = ${key}`;
      const accept = () => http('POST', `/v1/users/${PROBE_USER}/notes/${key}/tags/accept`);
      writeFileSync(path, before);
      const tagged = sql`SELECT FROM nightloom.note_tags WHERE source = 'auto' AND note_id = (SELECT id FROM nightloom.notes WHERE ${ofNote})`;
      if (!(await waitFor(() => db.first(tagged), MINUTE))) return { hit: false };
      await db.run(sql`UPDATE nightloom.vaults SET editable = true`);
      await db.run(raw(HOLD_COMMIT));
      const accepting = accept();
      const held = await waitFor(
        () => db.first(sql`SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'`),
        MINUTE,
      );
      const written = readFileSync(path, 'utf8');
      await processes.api.kill(0);
      await db.run(sql`SELECT pg_terminate_backend(${held?.pid})`);
      await waitFor(() => db.run(raw('DROP TRIGGER hold_commit ON nightloom.notes')).then(() => true), MINUTE);
      const { ok } = await accepting;
      // The person heard nothing, and so asks again.
      const again = accept();
      world.edits.push({ user: PROBE_USER, key, path, before, written, again });
      return { hit: Boolean(held) && written !== before && !ok };
    },
  };
}
