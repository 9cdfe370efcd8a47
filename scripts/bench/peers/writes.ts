import { Client, Connection } from '@temporalio/client';
import { IS_QUEUED } from '../../../platform/db/change-log.ts';
import { openDatabase, sql } from '../../../platform/db/database.ts';
import { migrate } from '../../../platform/db/migrate.ts';
import { packagePath } from '../../../platform/package-root.ts';
import { signalGapMs } from '../../../platform/settings.ts';
import { readSettings } from '../../../workers/settings.ts';
import { status } from '../../../workflows/contract.ts';
import { figure, percentile } from '../rows.ts';
import { installQueues } from './install.ts';
import { converse } from './programs.ts';
import { addUsers, BODY, startStage, USERS, userIds } from './stage.ts';

const [CONNECTIONS, ROUNDS] = [16, 3];
const [WARM_UP_MS, PEER_TURN_MS] = [1000, 4000];
const PEERS = ['Graphile Worker', 'pg-boss', 'DBOS', 'a Temporal signal'];

const EDITED_EACH = 300;
const [OURS, BARE] = ['Nightloom', 'no trigger'].map((way) => [way, `${way}, edits`]);

const addEdited = (db) =>
  db.run(sql`
    INSERT INTO nightloom.notes (user_id, key, body)
    SELECT id, 'edited/' || n || '.md', ${BODY} FROM nightloom.users, generate_series(0, ${EDITED_EACH - 1}) n`);

/** A second database on the same server, whose notes table lacks only the outbox's triggers. */
async function bareDatabase({ db, url }): Promise<string> {
  await db.run(sql`CREATE DATABASE bare`);
  const bareUrl = url.replace('/postgres?', '/bare?');
  const bare = openDatabase(bareUrl, 2);
  await migrate(bare, packagePath('platform/db/migrations'));
  await bare.run(
    sql`DROP FUNCTION nightloom.queue_changes, nightloom.queue_new_note, nightloom.queue_edited_note CASCADE`,
  );
  await addUsers(bare, 'user', USERS);
  await addEdited(bare);
  await bare.close();
  return bareUrl;
}

const ratio = (what, value, least) => ({
  what,
  measured: value.toFixed(2),
  target: `at least ${least}`,
  met: value >= least,
});

/** Inserts a second with Nightloom, with nothing, and with each other way to debounce a build, in turns. */
export async function writes({ tempFolder }) {
  const { node, folder } = await installQueues();
  const settings = readSettings({});
  const stage = await startStage(tempFolder(), { NIGHTLOOM_JOBS: 'graph-evolve' });
  const { service, db, url, temporalAddress } = stage;
  const setUp = { nightloomUrl: url, bareUrl: await bareDatabase(stage), temporalAddress, body: BODY };
  const load = { connections: CONNECTIONS, users: USERS, editedEach: EDITED_EACH, quietMs: settings.evolve.quietMs };
  const writer = converse(
    [node, packagePath('scripts/bench/peers/writer.mjs'), JSON.stringify({ ...setUp, ...load })],
    folder,
  );
  const none = (query) => service.until(async () => !(await db.first(query)), 20);

  const connection = await Connection.connect({ address: temporalAddress });
  const { workflow } = new Client({ connection });
  const statusOf = (user) => workflow.getHandle(stage.graphId(user)).query(status);

  let written = await addEdited(db);
  await none(sql`SELECT WHERE ${IS_QUEUED}`);
  /** Nightloom's clock runs until the relay has logged the last write. */
  async function turn(way, forMs) {
    await db.run(sql`CHECKPOINT`);
    // As if the gap had just passed, so that every user's signal falls into the turn.
    if (OURS.includes(way)) await db.run(sql`UPDATE nightloom.wakeups SET not_before = now()`);
    const startedAt = performance.now();
    const { writes } = await writer.ask({ way, forMs });
    if (OURS.includes(way)) {
      await none(sql`SELECT WHERE ${IS_QUEUED}`);
      written += writes;
    }
    return (1000 * writes) / (performance.now() - startedAt);
  }

  // A user is signalled once in this time, so a turn of this length pays for its whole share of the signals.
  const gapMs = signalGapMs(settings);
  const rates = Object.fromEntries([...BARE, ...OURS, ...PEERS].map((way) => [way, []]));
  /** Trailing signals, and the work that they cause, must not fall into another's turn. */
  async function settle() {
    await db.run(sql`UPDATE nightloom.wakeups SET not_before = now() WHERE owed > sent`);
    await none(sql`SELECT FROM nightloom.wakeups WHERE owed > sent`);
    await service.until(async () => (await Promise.all(userIds.map(statusOf))).every((s) => s.next_build_at));
  }
  try {
    // Nightloom's warm-up starts the users' workflows, which then live on.
    for (const way of [...OURS, ...BARE, ...PEERS]) {
      await turn(way, WARM_UP_MS);
      if (OURS.includes(way)) await settle();
    }
    for (let round = 1; round <= ROUNDS; round++) {
      for (const [at, ours] of OURS.entries()) {
        rates[ours].push(await turn(ours, gapMs));
        await settle();
        rates[BARE[at]].push(await turn(BARE[at], gapMs));
      }
      for (const way of PEERS) rates[way].push(await turn(way, PEER_TURN_MS));
      const each = Object.entries(rates).map(([way, all]) => `${way} ${Math.round(all.at(-1))}`);
      console.error(`Round ${round}, in writes a second: ${each.join(', ')}.`);
    }
    const { logged, signalled } = await db.one<any>(sql`
      SELECT (SELECT count(*) FROM nightloom.sync_operations) AS logged, count(*) AS signalled
      FROM nightloom.wakeups JOIN nightloom.user_heads USING (user_id) WHERE sent = seq`);
    if (logged !== written || signalled !== USERS) {
      throw new Error(`${logged} of ${written} writes were logged, and ${signalled} of ${USERS} users signalled.`);
    }
  } finally {
    await Promise.all([writer.stop(), db.close(), connection.close()]);
    await service.stop();
  }

  const median = (way) => percentile(rates[way], 0.5);
  const shown = (way) => figure(Math.round(median(way)), 'a second');
  const [best] = PEERS.toSorted((a, b) => median(b) - median(a));
  return [
    ...Object.keys(rates).map((way) => ({ what: `Writes with ${way}`, measured: shown(way), target: '', met: true })),
    ratio("Nightloom's writes over those with no trigger", median('Nightloom') / median('no trigger'), 0.85),
    ratio("Nightloom's edits over those with no trigger", median(OURS[1]) / median(BARE[1]), 0.85),
    ratio(`Nightloom's writes over those with ${best}`, median('Nightloom') / median(best), 3.5),
  ];
}
