import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { REMINDER_LEAD_MS } from '../../features/reminders/timed-text.ts';
import { isConnectionLoss, isContention, sql } from '../../platform/db/database.ts';
import { DAY, HOUR, SECOND } from '../../workflows/rules/duration.ts';
import { AGES, noonAgo } from './history.ts';
import { deckOf, randomOf } from './random.ts';
import { KEYS, noteOf, passageOf, sentenceOf } from './texts.ts';

const inMs = (ms: number) => new Date(Date.now() + ms).toISOString();
const WRITERS = 4;
const USUAL_OPEN_RUNS = 12;

/** Each tries once, and says in the journal whether it was acknowledged. One that was not may still take effect. */
function writesOf({ db, http, journal, outside, folder }, random, user: string) {
  const U = `/v1/users/${user}`;
  const ok = async (method, path, body?) => (await http(method, path, body)).ok;
  const run = (statement) =>
    db.run(statement).then(
      () => true,
      (error) => (isConnectionLoss(error) || isContention(error) ? false : Promise.reject(error)),
    );
  const track = async (entry, sending) => (entry.acknowledged = await sending);
  const post = (kind, path, bodyOf, text = sentenceOf(random)) =>
    track(journal.add(kind, user, text), ok('POST', U + path, bodyOf(text)));
  const upsert = (key, body, at) =>
    run(sql`
      INSERT INTO nightloom.notes (user_id, key, body, created_at, updated_at) VALUES (${user}, ${key}, ${body}, ${at}, ${at})
      ON CONFLICT (user_id, key) DO UPDATE SET body = excluded.body`);
  const [key, body] = [random.pick(KEYS), noteOf(random)];
  const unique = random.between(1e8, 1e9);

  /** A user has one renewal a month, so each is for a new one. */
  async function renewal(kind: string) {
    const payer = `payer-${unique}`;
    const P = `/v1/users/${payer}`;
    const credit = { amount: 1800, currency: 'EUR', key: 'first' };
    if (!(await ok('PUT', P, {})) || (kind === 'balance' && !(await ok('POST', `${P}/credits`, credit)))) return;
    const grant = { plan: 'pro', until: inMs(HOUR) };
    await track(journal.add('subscription', payer, kind), ok('POST', `${P}/subscription/grant`, grant));
  }

  return {
    putByHttp: () => track(journal.put(user, key, body), ok('PUT', `${U}/notes/${key}`, { body })),
    putBySql: () => track(journal.put(user, key, body), upsert(key, body, new Date())),
    deleteByHttp: () => track(journal.put(user, key, null), ok('DELETE', `${U}/notes/${key}`)),
    deleteBySql: () =>
      track(
        journal.put(user, key, null),
        run(sql`DELETE FROM nightloom.notes WHERE user_id = ${user} AND key = ${key}`),
      ),
    lateNote() {
      const [name, text] = [`late/${unique}.md`, passageOf(random)];
      return track(journal.put(user, name, text), upsert(name, text, noonAgo(random.pick(AGES))));
    },
    deleteOldNote: () =>
      track(
        journal.put(user, 'oldest.md', null),
        run(sql`DELETE FROM nightloom.notes WHERE user_id = ${user} AND key = 'oldest.md'`),
      ),
    todo: () =>
      post('todo', '/todos', (content) => ({ content, due_at: inMs(REMINDER_LEAD_MS + random.between(0, 8000)) })),
    message: () => post('message', '/scheduled-messages', (text) => ({ text, at: inMs(8 * SECOND) })),
    task: () => post('message', '/scheduled-messages', (text) => ({ text, at: inMs(8 * SECOND), executor: 'echo' })),
    question: () =>
      post('log', '/log', (content) => ({ tag: 'query', label: 'How is it grown?', content }), passageOf(random)),
    turns: () =>
      post(
        'turn',
        `/conversations/${unique}/messages`,
        (text) => ({
          messages: [text, 'One.', 'Two.', 'Three.', 'Four.'].map((content) => ({ role: 'user', content })),
        }),
        `${passageOf(random)} ${'It likes the shade. '.repeat(40)}`,
      ),
    taskInNote() {
      const [name, text] = [`tasks/${unique}.md`, `- [ ] ${sentenceOf(random)} 📅 ${inMs(30 * DAY).slice(0, 10)}`];
      return track(journal.put(user, name, text), upsert(name, text, new Date()));
    },
    tableRow() {
      const entry = journal.add('entry', user, sentenceOf(random));
      return track(entry, run(sql`INSERT INTO public.diary VALUES (${unique}, ${user}, ${entry.text})`));
    },
    renewalByWebhook: () => renewal('webhook'),
    renewalByBalance: () => renewal('balance'),
    async feedEntry() {
      const entry = journal.add('entry', user, sentenceOf(random));
      outside.feeds[user] = [entry.text, ...(outside.feeds[user] ?? [])];
      await track(entry, ok('POST', `${U}/feeds`, { url: `${outside.url}/feed/${user}` }));
      await ok('POST', `/v1/jobs/rss/run?user=${user}`);
    },
    async journalLine() {
      const [entry, file] = [journal.add('entry', user, sentenceOf(random)), join(folder, `${user}.txt`)];
      appendFileSync(file, `${entry.text}\n`);
      await track(entry, ok('PUT', `${U}/plugins/journal`, { settings: { file } }));
    },
  };
}

const WEIGHTS = {
  ...{ putByHttp: 10, putBySql: 10, deleteByHttp: 2, deleteBySql: 2, lateNote: 2, deleteOldNote: 1, todo: 3 },
  ...{ message: 1, task: 1, question: 1, turns: 1, renewalByWebhook: 2, renewalByBalance: 1 },
  ...{ feedEntry: 1, journalLine: 1, taskInNote: 1, tableRow: 1 },
};

/** Every kind of write once, so that no job goes without work however the faults fall. */
export async function writeOneOfEach(world) {
  const random = randomOf(world.seed, 'one of each');
  const kinds = Object.keys(WEIGHTS).filter((kind) => kind !== 'deleteOldNote');
  for (const kind of kinds) await writesOf(world, random, world.users[0])[kind]();
}

/** A slow machine gets fewer writes. Else its backlog would grow for as long as the drill lasts. */
async function slowdownOf({ db }): Promise<number> {
  const open = await db.rows(sql`SELECT FROM nightloom.job_runs WHERE finished_at IS NULL`).catch(() => []);
  return Math.max(1, open.length / USUAL_OPEN_RUNS);
}

/** No two writers share a user, so the journal has each note's writes in their order. */
export function startWriters(world, perSecond: number) {
  const width = Math.min(WRITERS, world.users.length);
  const stopping = new AbortController();
  async function write(_, writer: number) {
    const random = randomOf(world.seed, `writer ${writer}`);
    const users = world.users.filter((_, index) => index % width === writer);
    while (!stopping.signal.aborted) {
      await writesOf(world, random, random.pick(users))[random.pick(deckOf(WEIGHTS))]();
      const gapMs = random.between(0, (2 * SECOND * width) / perSecond);
      await sleep(gapMs * (await slowdownOf(world)), null, stopping).catch(() => {});
    }
  }
  const writing = Promise.all(Array.from({ length: width }, write));
  writing.catch(() => {});
  return () => {
    stopping.abort();
    return writing;
  };
}
