import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startScriptedOllama } from '../../test/support/scripted-ollama.ts';
import { freePort } from '../../workers/servers/ports.ts';
import { burst } from './burst.ts';
import { edit } from './edit.ts';
import { chatTokens, firstImport } from './first-import.ts';
import { follow } from './follow.ts';
import { growth, namesakes } from './growth.ts';
import { idle } from './idle.ts';
import { page } from './page.ts';
import { signals } from './peers/signals.ts';
import { tokens } from './peers/tokens.ts';
import { writes } from './peers/writes.ts';
import { up } from './processes.ts';
import { atMost, figure, row } from './rows.ts';
import { search } from './search.ts';
import { noteFiles } from './vaults.ts';
import { workers } from './workers.ts';

const TOKEN = 'the-benchmarks-token';
const SLOTS = 2;
const ONLY_GRAPH = {
  NIGHTLOOM_JOBS: 'graph-evolve',
  NIGHTLOOM_TOKEN: TOKEN,
  NIGHTLOOM_MODEL_SLOTS: `${SLOTS}`,
  NIGHTLOOM_ENCODERS: 'off',
};
const CALL_MS = 200;

/** From a new home to the exit of `--once`, with every job on and no model. */
async function links({ vault, tempFolder }) {
  const env = { OLLAMA_HOST: `127.0.0.1:${await freePort()}`, NIGHTLOOM_ENCODERS: 'off' };
  // Installs the servers if they are missing.
  await up(tempFolder(), ['--once'], env).finished();

  const rows = [];
  for (const [which, jobs] of Object.entries({ "the graph's job alone": ONLY_GRAPH, 'every job': {} })) {
    const startedAt = performance.now();
    const service = up(tempFolder(), ['--vault', vault, '--once'], { ...env, ...jobs });
    const [peak, { notes, edges }] = await Promise.all([service.peakPssBytes(), service.finished()]);
    if (notes === 0) throw new Error('The graph is empty.');
    rows.push(
      atMost(
        `Link graph of ${notes} notes and ${edges} edges, ${which}`,
        (performance.now() - startedAt) / 1000,
        's',
        20,
      ),
      row(`Peak memory of all processes, ${which}`, peak / 1e6, 'MB', 'under 1,000 MB', peak < 1e9),
    );
  }
  return rows;
}

/** A first build with a slow model, then one change after another in the watched folder. */
async function build({ vault, tempFolder }) {
  const ollama = await startScriptedOllama({ oneAtATime: true, delayMs: CALL_MS });
  const service = up(tempFolder(), ['--vault', vault, '--user', 'bench'], { ...ONLY_GRAPH, OLLAMA_HOST: ollama.url });
  const { api } = await service.report();
  const http = (path, method = 'GET') =>
    fetch(`${api}/v1/${path}`, { method, headers: { authorization: `Bearer ${TOKEN}` } }).then((reply) => reply.json());
  const builds = async () => (await http('users/bench/evolve')).builds;
  const bodyOf = async (key) => (await http(`users/bench/notes/${encodeURIComponent(key)}`)).body;

  await service.until(builds, 2000);
  const run = (await http('jobs/graph-evolve/runs?limit=1000')).items.findLast(({ user }) => user === 'bench');
  const buildMs = Date.parse(run.finished_at) - Date.parse(run.started_at);
  const busy = (100 * ollama.busyMs()) / buildMs;
  const before = ollama.calls[0].startedAt - Date.parse(run.started_at);
  const after = Date.parse(run.finished_at) - ollama.calls.at(-1).endedAt;
  const idle = [before, buildMs - ollama.busyMs() - before - after, after].map((ms) => figure(ms / 1000, 's'));
  console.error(`The model was idle before, between and after its calls for ${idle.join(', ')}.`);
  const rows = [
    atMost('First build: model calls', ollama.calls.length, 'calls', 2000),
    row(`First build: model's busy share of ${figure(buildMs / 1000, 's')}`, busy, '%', '', true),
  ];

  /** The calls of the build that follows a change, once the watcher has brought it in. */
  async function callsAfter(change, arrived) {
    const [calls, before] = [ollama.calls.length, await builds()];
    change();
    await service.until(arrived);
    await http('users/bench/evolve', 'POST');
    await service.until(async () => (await builds()) > before);
    return ollama.calls.length - calls;
  }
  const path = (key) => join(vault, key);
  const [longest] = noteFiles(vault).sort((a, b) => statSync(path(b)).size - statSync(path(a)).size);
  const paragraphs = readFileSync(path(longest), 'utf8').split('\n\n');
  const middle = Math.floor(paragraphs.length / 2);
  const added = 'Benchmarker uses Stopwatch.';
  const edited = paragraphs.with(middle, `${added} ${paragraphs[middle]}`).join('\n\n');
  const edit = await callsAfter(
    () => writeFileSync(path(longest), edited),
    async () => (await bodyOf(longest)).includes(added),
  );
  if (!ollama.calls.at(-1).prompt.includes(added) && !ollama.calls.at(-2).prompt.includes(added)) {
    rows.push(row('The edit reached the model', 0, 'times', 'once', false));
  }
  rows.push(
    atMost(`One paragraph edited in a note of ${figure(Buffer.byteLength(edited) / 1000, 'kB')}`, edit, 'calls', 2),
  );

  // An unchanged save shows nowhere, so an empty note that is written after it tells when the watcher has passed.
  const save = () => {
    writeFileSync(path(longest), edited);
    writeFileSync(path('bench marker.md'), '');
  };
  const saved = await callsAfter(save, async () => (await bodyOf('bench marker.md')) === '');
  const moved = await callsAfter(
    () => renameSync(path(longest), path('bench moved.md')),
    () => bodyOf('bench moved.md'),
  );
  const deleted = await callsAfter(
    () => rmSync(path('bench moved.md')),
    async () => !(await bodyOf('bench moved.md')),
  );
  await Promise.all([service.stop(), ollama.close()]);
  return [...rows, atMost('That note saved unchanged, moved and deleted', saved + moved + deleted, 'calls', 0)];
}

/** A first build that is killed a third of the way through, against one that is left alone. */
async function crash({ vault, tempFolder }) {
  const ollama = await startScriptedOllama({ oneAtATime: true });
  const start = (home) => up(home, ['--vault', vault, '--once'], { ...ONLY_GRAPH, OLLAMA_HOST: ollama.url });
  const whole = await start(tempFolder()).finished();
  const needed = ollama.calls.splice(0).length;

  const home = tempFolder();
  const doomed = start(home);
  ollama.script(() => sleep(10));
  await doomed.until(() => ollama.calls.length >= needed / 3);
  await doomed.crash();
  ollama.script(undefined);
  const resumed = await start(home).finished();
  await ollama.close();
  return [
    atMost('kill -9 in mid-build: calls repeated', ollama.calls.length - needed, 'calls', SLOTS),
    atMost('kill -9 in mid-build: edges lost or gained', Math.abs(whole.edges - resumed.edges), 'edges', 0),
  ];
}

/** Reminders, texts and tasks, one of each a second, while the model's queue is full and a long task runs. */
async function reminders({ vault, tempFolder }) {
  const ollama = await startScriptedOllama();
  ollama.script(() => 'hang');
  const executors = { long: { command: ['sleep', '600'], users: '*' }, echo: { command: ['cat'], users: '*' } };
  const env = { NIGHTLOOM_TOKEN: TOKEN, NIGHTLOOM_EXECUTORS: JSON.stringify(executors), OLLAMA_HOST: ollama.url };
  const service = up(tempFolder(), ['--vault', vault, '--user', 'bench'], env);
  const { api } = await service.report();
  const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
  async function http(method, path, body?) {
    const reply = await fetch(`${api}/v1/users/bench${path}`, { method, headers, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  }
  await http('POST', '/scheduled-messages', { text: 'long', at: 'now', executor: 'long' });
  await service.until(() => ollama.calls.length >= SLOTS);

  const start = Date.now() + 20_000;
  const times = Array.from({ length: 30 }, (_, index) => start + index * 1000);
  for (const time of times) {
    const at = new Date(time);
    await http('POST', '/todos', { content: `Reminders ${time}`, due_at: new Date(time + 15 * 60_000) });
    await http('POST', '/scheduled-messages', { text: `Texts ${time}`, at });
    await http('POST', '/scheduled-messages', { text: `Tasks ${time}`, at, executor: 'echo' });
  }
  const inbox = async () => (await http('GET', '/notifications?limit=1000')).items;
  await service.until(async () => (await inbox()).length >= 3 * times.length, 2000);
  const sent = (await inbox()).map(({ text, created_at }) => {
    const [kind, time] = text.split('\n').at(-1).split(' ');
    return { kind, delay: (Date.parse(created_at) - Number(time)) / 1000 };
  });
  await Promise.all([service.stop(), ollama.close()]);
  return ['Reminders', 'Texts', 'Tasks'].map((kind) => {
    const delays = sent.filter((each) => each.kind === kind).map(({ delay }) => delay);
    return atMost(`${kind}: the longest delay of ${delays.length}`, Math.max(...delays), 's', 5);
  });
}

export const SCENES = {
  links,
  import: firstImport,
  chat: chatTokens,
  build,
  crash,
  search,
  reminders,
  burst,
  workers,
  page,
  edit,
  growth,
  namesakes,
  idle,
  writes,
  follow,
  signals,
  tokens,
};
