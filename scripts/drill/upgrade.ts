import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { REMINDER_LEAD_MS } from '../../features/reminders/timed-text.ts';
import { sql } from '../../platform/db/database.ts';
import { packagePath } from '../../platform/package-root.ts';
import { load } from '../../test/support/load.mjs';
import { MINUTE, SECOND } from '../../workflows/rules/duration.ts';
import { spawnNightloom } from './processes.ts';
import { randomOf } from './random.ts';
import { passageOf, sentenceOf } from './texts.ts';
import { waitFor } from './waiting.ts';

/** Release 0.1.0. */
const EARLIER_COMMIT = 'e015ddf';
const [NOTES, EXTRACTED, CALL_MS] = [12, 3, 100];

/** Built once from the checkout's history, and kept among the temporary files. */
function earlierRelease(say): string {
  const root = join(tmpdir(), `nightloom-${EARLIER_COMMIT}-${process.getuid()}`);
  if (existsSync(root)) return root;
  say('Building the earlier release.');
  const draft = `${root}.part`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { mode: 0o700 });
  const input = execFileSync('git', ['archive', EARLIER_COMMIT], { cwd: packagePath(), maxBuffer: 2 ** 30 });
  execFileSync('tar', ['-x'], { cwd: draft, input });
  execFileSync('npm', ['run', '--silent', 'build'], { cwd: draft, stdio: 'pipe' });
  renameSync(draft, root);
  return root;
}

/** Has the earlier release make the database, and kills it with a graph half built and a reminder's timer running. */
export async function runEarlierRelease({ seed, folder, home, say, defer, db, journal, env, user }) {
  const random = randomOf(seed, 'earlier release');
  const root = earlierRelease(say);
  // Its prompts were others, so it has the scripted model of its own tests.
  const ollama = await (await load(join(root, 'test/support/scripted-ollama.ts'))).startScriptedOllama({
    delayMs: CALL_MS,
  });
  defer(ollama.close);
  const launch = { root, folder, home, name: 'earlier', args: ['up'], env: { ...env, OLLAMA_HOST: ollama.url } };
  const { child, reported, closed } = spawnNightloom(launch);
  defer(() => child.kill('SIGKILL'));
  const { api } = await Promise.race([reported, closed.then(() => ({}))]);
  if (!api) throw new Error('The earlier release did not start.');
  const headers = { authorization: `Bearer ${env.NIGHTLOOM_TOKEN}`, 'content-type': 'application/json' };
  const send = async (method, path, body) =>
    (await fetch(`${api}/v1/users/${user}${path}`, { method, headers, body: JSON.stringify(body) })).ok;

  await send('PUT', '', {});
  const todo = journal.add('todo', user, sentenceOf(random));
  const dueAt = new Date(Date.now() + REMINDER_LEAD_MS + MINUTE);
  todo.acknowledged = await send('POST', '/todos', { content: todo.text, due_at: dueAt });
  for (let n = 0; n < NOTES; n++) {
    const note = journal.put(user, `earlier-${n}.md`, passageOf(random));
    note.acknowledged = await send('PUT', `/notes/${note.key}`, { body: note.body });
  }
  const extracted = async () => (await db.one(sql`SELECT count(*) FROM nightloom.extractions`)).count;
  await waitFor(async () => (await extracted()) >= EXTRACTED, MINUTE, SECOND / 100);
  child.kill('SIGKILL');
  await closed;
  const building = await db.first(sql`SELECT FROM nightloom.job_runs WHERE user_id = ${user} AND finished_at IS NULL`);
  const done = await extracted();
  return { hit: Boolean(building) && done >= EXTRACTED && done < NOTES };
}
