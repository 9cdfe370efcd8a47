import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { openDatabase, sql } from '../../../platform/db/database.ts';
import { atMost, figure, percentile, row } from '../rows.ts';
import { addUsers, BODY, startStage, USERS, userIds } from './stage.ts';

const [WRITES_A_SECOND, SECONDS, QUIET_USERS] = [1000, 60, 200];
/** The busy users all begin in one moment. That burst is timed apart, and the quiet users come after it. */
const LEAD_IN_SECONDS = 10;
const LOAD_SECONDS = LEAD_IN_SECONDS + SECONDS;
const TARGET_MS = 2000;
const OUTBOX_SIZE = sql`SELECT count(*) FROM nightloom.outbox`;

/** Starts `act` at even steps, whether or not the earlier ones have ended. */
async function paced(count: number, seconds: number, act: (n: number) => Promise<unknown>) {
  const [startedAt, acts] = [performance.now(), []];
  for (let n = 0; n < count; n++) {
    const earlyMs = startedAt + (n * seconds * 1000) / count - performance.now();
    if (earlyMs > 0) await sleep(earlyMs);
    acts.push(act(n));
    // A failure is reported below, and must not end the process before the servers are stopped.
    acts.at(-1).catch(() => {});
  }
  return Promise.all(acts);
}

/** When Temporal recorded each user's first signal. */
async function signalTimes(address: string, workflowIds: string[]): Promise<number[]> {
  const connection = await Connection.connect({ address });
  const { workflow } = new Client({ connection });
  const times = [];
  for (const id of workflowIds) {
    const { events } = await workflow.getHandle(id).fetchHistory();
    const signal = events.find(
      (event) => event.workflowExecutionSignaledEventAttributes?.signalName === 'contentChanged',
    );
    times.push(Number(signal.eventTime.seconds) * 1000 + signal.eventTime.nanos / 1e6);
  }
  await connection.close();
  return times;
}

/** Quiet users write once each, in plain SQL, while 100 others keep writing. Every job is on. */
export async function signals({ tempFolder }) {
  const { service, db, url, temporalAddress, graphId } = await startStage(tempFolder(), {});
  const [busy, quiet] = [openDatabase(url, 16), openDatabase(url, 2)];
  const write = (pool, user, n) =>
    pool.run(sql`INSERT INTO nightloom.notes (user_id, key, body) VALUES (${user}, ${`${n}.md`}, ${`${n} ${BODY}`})`);
  const users = Array.from({ length: QUIET_USERS, userIds }, (_, n) => `quiet-${n}`);
  try {
    await addUsers(db, 'quiet', QUIET_USERS);
    const startedAt = Date.now();
    const [, writtenAt, sizes] = await Promise.all([
      paced(WRITES_A_SECOND * LOAD_SECONDS, LOAD_SECONDS, (n) => write(busy, userIds[n % USERS], n)),
      sleep(LEAD_IN_SECONDS * 1000).then(() =>
        paced(QUIET_USERS, SECONDS, async (n) => {
          const at = Date.now();
          await write(quiet, users[n], 0);
          return at;
        }),
      ),
      paced(5 * LOAD_SECONDS, LOAD_SECONDS, async () => (await db.one<any>(OUTBOX_SIZE)).count),
    ]);
    const rate = (WRITES_A_SECOND * LOAD_SECONDS * 1000) / (Date.now() - startedAt);
    const signalled = sql`
      SELECT count(*) FROM nightloom.wakeups
      WHERE job = 'graph-evolve' AND cause = 'write' AND user_id = ANY (${users}) AND sent > 0`;
    await service.until(async () => (await db.one<any>(signalled)).count === QUIET_USERS);

    const delays = (await signalTimes(temporalAddress, users.map(graphId))).map((at, n) => at - writtenAt[n]);
    const [median, p99, longest] = [0.5, 0.99, 1].map((share) => percentile(delays, share));
    const spread = `median ${figure(median, 'ms')}, longest ${figure(longest, 'ms')}`;
    const burstMs = Math.max(...(await signalTimes(temporalAddress, userIds.map(graphId)))) - startedAt;
    const most = (WRITES_A_SECOND * TARGET_MS) / 1000;
    return [
      row(
        'Writes of 100 other users',
        Math.round(rate),
        'a second',
        '1,000, within 2%',
        rate >= 0.98 * WRITES_A_SECOND,
      ),
      row(`First write after quiet to its signal: p99 (${spread})`, p99, 'ms', 'under 2,000 ms', p99 < TARGET_MS),
      row('Those 100 all begin at once: the last of their first signals', burstMs, 'ms', '', true),
      atMost('The outbox at its fullest, first half', Math.max(...sizes.slice(0, sizes.length / 2)), 'rows', most),
      atMost('The outbox at its fullest, second half', Math.max(...sizes.slice(sizes.length / 2)), 'rows', most),
    ];
  } finally {
    await Promise.all([db, busy, quiet].map((pool) => pool.close()));
    await service.stop();
  }
}
