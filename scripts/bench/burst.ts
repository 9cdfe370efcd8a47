import { sql } from '../../platform/db/database.ts';
import { startScriptedOllama } from '../../test/support/scripted-ollama.ts';
import { settingsFor } from './growth.ts';
import { startCrowd } from './idle.ts';
import { atMost, figure } from './rows.ts';

const LIMITS = new Map([
  [1000, 5],
  [10_000, 30],
]);
const EACH_USER = 10;
const AHEAD = '10 s';

/** Reminders that are due at one moment, ten for each user, with every job on. */
export async function burst({ tempFolder }) {
  const ollama = await startScriptedOllama();
  const { db, http, until, stop } = await startCrowd(tempFolder(), settingsFor(ollama));
  const rows = [];
  for (const [count, limit] of LIMITS) {
    const { at } = await db.one(sql`SELECT date_trunc('second', now()) + ${AHEAD}::interval AS at`);
    await db.run(sql`
      WITH made AS (
        INSERT INTO nightloom.users (id) SELECT ${`${count}-`} || n FROM generate_series(1, ${count / EACH_USER}) n RETURNING id)
      INSERT INTO nightloom.todos (user_id, content, due_at, remind_at)
      SELECT id, 'Water plant ' || n, ${at}::timestamptz + interval '15 minutes', ${at} FROM made, generate_series(1, ${EACH_USER}) n`);
    await http('/v1/jobs/todo-reminder/run', 'POST');
    const sent = sql`
      SELECT count(*), count(DISTINCT (user_id, text)) AS different
      FROM nightloom.notifications WHERE job = 'todo-reminder' AND starts_with(user_id, ${`${count}-`})`;
    // By when they can be seen, which is later than the time that they bear.
    await until(
      async () => (await db.one(sql`SELECT count(*) FROM nightloom.todos WHERE reminded_at IS NULL`)).count === 0,
      200,
    );
    const late = (Date.now() - at) / 1000;
    const found = await db.one(sent);
    if (found.count !== count || found.different !== count)
      throw new Error(`${found.count} of ${count} reminders were sent.`);
    rows.push(atMost(`The last of ${figure(count, 'reminders')} for one moment is late by`, late, 's', limit));
  }
  await Promise.all([stop(), ollama.close()]);
  return rows;
}
