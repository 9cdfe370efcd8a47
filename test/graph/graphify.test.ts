import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { afterEach, beforeAll, expect, test } from 'vitest';
import { startChatServer } from '../../features/graph/graphify/chat-server.ts';
import { GRAPHIFY_PACKAGE } from '../../features/graph/graphify/fragments.ts';
import { removeAbandonedCopies, withPrivateCopy } from '../../features/graph/graphify/private-copy.ts';
import { restoreUsers } from '../../features/transfer/operations.ts';
import { pauseModel, resumeModel } from '../../models/store.ts';
import { sql } from '../../platform/db/database.ts';
import { markOf } from '../../platform/system/processes.ts';
import { checkGraphify } from '../../workers/cli/doctor/graphify.ts';
import { readSettings } from '../../workers/settings.ts';
import { INSTALL_LIMIT_MS, installGraphify } from '../support/graphify.ts';
import { numberedNotes, sentences, startGraphs } from '../support/graphs.ts';
import { tempFolder, until, whenFinished } from '../support/servers.ts';
import { exported, tablesHolding } from '../support/worlds.ts';

let app: Awaited<ReturnType<typeof startGraphs>>;
let graphify: string;
let launcher: string;

const chosen = (program) => ({ NIGHTLOOM_GRAPH_EXECUTOR: 'graphify', NIGHTLOOM_GRAPHIFY_PROGRAM: program });
/** What the service starts: these lines, then the real program. */
const launchWith = (lines = '') =>
  writeFileSync(launcher, `#!/bin/sh\n${lines}\nexec '${graphify}' "$@"\n`, { mode: 0o755 });

beforeAll(async () => {
  graphify = await installGraphify();
  launcher = join(tempFolder(), 'graphify');
  launchWith();
  // Only a request builds, so that each run of graphify is one that a test asked for.
  const waits = { NIGHTLOOM_EVOLVE_QUIET: '1h', NIGHTLOOM_RETRY_DELAY: '1h' };
  const models = ['qwen3.5:0.8b', { name: 'borrowed', remote_host: 'https://ollama.example' }];
  app = await startGraphs({ temporal: true, env: { ...chosen(launcher), ...waits }, model: { models } });
}, INSTALL_LIMIT_MS);

afterEach(() => {
  app.ollama.script(undefined);
  launchWith();
});

const copies = () => readdirSync(tmpdir()).filter((name) => name.startsWith(`nightloom-graphify-${process.pid}-`));
const textOnDisk = () =>
  copies()
    .flatMap((copy) => readdirSync(join(tmpdir(), copy), { recursive: true, withFileTypes: true }))
    .flatMap((entry) => (entry.isFile() ? readFileSync(join(entry.parentPath, entry.name), 'utf8') : []))
    .join('\n');
const failures = (user) => app.db.rows(sql`SELECT code FROM nightloom.item_failures WHERE user_id = ${user}`);

/** Asks for a build and gives its record, however it ends. */
async function attempt(user, notes = {}) {
  await app.write(user, notes);
  const before = (await app.runs(user)).length;
  await app.buildNow(user);
  return until('the build has ended', async () => (await app.runs(user)).slice(before).find((run) => run.outcome));
}

test("graphify's graph becomes the user's, grounded, and is neither read twice nor left on disk", async () => {
  const nodes = ['Django', 'Python', 'Atlantis'].map((label) => ({ id: label.toLowerCase(), label }));
  const edges = ['python', 'atlantis'].map((target) => ({ source: 'django', target, relation: 'implements' }));
  app.ollama.script(({ prompt }) => (prompt.includes('Django') ? { nodes, edges } : undefined));
  await app.write('lin', { 'other.md': 'Quokka uses Python.' });
  const graph = await app.build('mei', {
    'web.md': 'Django depends on Python. See [[tea]].',
    'tea.md': '「乌龙茶」属于「青茶」。 Python too.',
    'diary.md': '---\nindex_only: true\n---\nWombat is private.',
    'image.md': '![](https://example.com/1.png)',
  });

  expect(sentences(graph).filter((edge) => !edge.includes('mentions'))).toEqual([
    'Django implements Python',
    'web links_to tea',
    '乌龙茶 references 青茶',
  ]);
  expect(sentences(graph)).toEqual(expect.arrayContaining(['tea mentions Python', 'web mentions Python']));
  expect(JSON.stringify(graph)).not.toContain('Atlantis');
  expect(graph.edges.find(({ relation }) => relation === 'implements').evidence).toEqual([
    { note: 'web.md', quote: '' },
  ]);
  expect(app.ollama.calls.map(({ system }) => system.includes('graphify semantic extraction'))).toEqual([true, true]);
  expect([...app.callsWith('Wombat'), ...app.callsWith('Quokka'), ...copies()]).toEqual([]);
  const scheduled = (await app.events('mei')).flatMap((event) => event.activityTaskScheduledEventAttributes ?? []);
  expect(scheduled.filter(({ taskQueue }) => taskQueue.name === 'nightloom-graphify')).toHaveLength(1);

  const file = await exported(app.db, { user: 'mei' });
  await app.http('DELETE', '/v1/users/mei');
  expect(await tablesHolding(app.db, /Django/)).toEqual([]);
  await restoreUsers(app.services, Readable.from([file]), {});
  expect(sentences(await app.build('mei'))).toEqual(sentences(graph));
  expect(app.ollama.calls).toHaveLength(2);

  await app.http('DELETE', '/v1/users/mei/notes/web.md');
  expect(JSON.stringify(await app.graph('mei'))).not.toContain('Django');
});

test('a note that is deleted or hidden in mid-run leaves the copy, and reaches neither model nor graph', async () => {
  const release = app.hold();
  const ended = attempt('ana', numberedNotes('Fern', 4));
  const first = await until('the model is asked', () => app.callsWith('Fern')[0]);
  const read = /Fern\d/.exec(first.prompt)[0];
  const [deleted, hidden, kept] = ['Fern0', 'Fern1', 'Fern2', 'Fern3'].filter((name) => name !== read);
  expect(textOnDisk()).toContain(hidden);
  for (const name of [read, deleted]) await app.http('DELETE', `/v1/users/ana/notes/${name}.md`);
  await app.http('PUT', `/v1/users/ana/notes/${hidden}.md`, { body: `${hidden} uses Loom.`, index_only: true });
  await until(
    'only one note is on disk',
    () =>
      textOnDisk()
        .match(/Fern\d/g)
        .join() === kept,
  );

  release();
  expect(await ended).toMatchObject({ outcome: 'done', processed: 1, failed: 0 });
  expect(app.callsWith('Fern')).toHaveLength(2);
  expect(new Set(JSON.stringify(await app.graph('ana')).match(/Fern\d/g))).toEqual(new Set([kept]));
});

test('a pause stops a run between two calls, and what it had read is published', async () => {
  whenFinished(() => resumeModel(app.db));
  app.ollama.script(async () => void (await pauseModel(app.db, undefined)));
  expect(await attempt('bo', numberedNotes('Moss', 4))).toMatchObject({ outcome: 'deferred', code: 'model_paused' });
  expect(app.callsWith('Moss')).toHaveLength(1);
  expect(sentences(await app.graph('bo')).filter((edge) => edge.includes('references'))).toHaveLength(1);
  expect(await failures('bo')).toEqual([]);
  await app.http('DELETE', '/v1/users/bo');
});

test('a remote model is sent nothing', async () => {
  const settings = JSON.stringify({ graphify: { auto_evolve: { model: 'borrowed' } } });
  await app.db.run(sql`INSERT INTO nightloom.users (id, settings) VALUES ('cy', ${settings})`);
  expect(await attempt('cy', numberedNotes('Reed', 3))).toMatchObject({ outcome: 'deferred', code: 'model_refused' });
  expect([...app.callsWith('Reed'), ...(await failures('cy'))]).toEqual([]);
  await app.http('DELETE', '/v1/users/cy');
});

test('a run that loses half of the names, or covers too little, keeps the old graph and says so', async () => {
  const notes = (more) =>
    Object.fromEntries([0, 1, 2, 3].map((n) => [`${n}.md`, `Oak${n} uses Elm${n}. Ash${n} uses Yew${n}.${more}`]));
  const old = sentences(await app.build('di', notes('')));
  expect(old).toHaveLength(24);

  const oneName = ({ prompt }) => ({ nodes: [{ id: 'oak', label: /Oak\d/.exec(prompt)[0] }], edges: [] });
  app.ollama.script(oneName);
  expect(await attempt('di', notes('\n\nand so on.'))).toMatchObject({ outcome: 'failed', code: 'graphify_shrank' });
  expect((await app.evolve('di')).last_error).toContain('lost 12 of 16 names');
  expect(sentences(await app.graph('di'))).toEqual(old);

  app.ollama.script((call) => (call.prompt.includes('Oak0') ? oneName(call) : { nodes: [], edges: [] }));
  expect(await attempt('di', notes('\n\nand more.'))).toMatchObject({ outcome: 'failed', code: 'graphify_incomplete' });
  expect((await app.evolve('di')).last_error).toContain('only 1 of 4 documents');
  expect(sentences(await app.graph('di'))).toEqual(old);
});

test('a document that the model fails on holds up no other', async () => {
  app.ollama.script(({ prompt }) => (prompt.includes('Rush0') ? 'no JSON' : undefined));
  expect(await attempt('ed', numberedNotes('Rush', 2))).toMatchObject({ outcome: 'done', processed: 1, failed: 1 });
  expect(sentences(await app.graph('ed'))).toContain('Rush1 references Loom');
  expect(await failures('ed')).toEqual([{ code: 'malformed' }]);
});

test.each([
  ['exit 3', 'ended with status 3'],
  ['exit 0', 'left no graph.json'],
])('a program that does `%s` fails the build and blames no note', async (lines, reason) => {
  launchWith(lines);
  const run = await attempt('flo', numberedNotes('Vine', 1));
  expect(run).toMatchObject({ outcome: 'failed', reason: expect.stringContaining(reason) });
  expect([...copies(), ...(await failures('flo'))]).toEqual([]);
});

test('a program that is killed during its first call fails the build and blames no note', async () => {
  const pid = join(tempFolder(), 'pid');
  launchWith(`echo $$ > '${pid}'`);
  app.ollama.script(() => 'hang');
  const ended = attempt('ivy', numberedNotes('Sorrel', 2));
  await until('the model is asked', () => app.callsWith('Sorrel')[0]);
  process.kill(Number(readFileSync(pid, 'utf8')), 'SIGKILL');
  expect(await ended).toMatchObject({ outcome: 'failed', code: 'graphify_failed' });
  expect(await failures('ivy')).toEqual([]);
});

test.each([
  ['deleting the user', 'gus', () => app.http('DELETE', '/v1/users/gus')],
  ['cancelling the workflow', 'hal', () => app.handle('hal').cancel()],
])('%s ends the whole process group and the call, and removes the copy', async (_, user, end) => {
  const pids = join(tempFolder(), 'pids');
  launchWith(`sleep 600 &\necho $$ $! > '${pids}'`);
  app.ollama.script(() => 'hang');
  await app.write(user, { 'a.md': `Sedge is by ${user}.` });
  await app.buildNow(user);
  const call = await until('the model is asked', () => app.callsWith(`Sedge is by ${user}`)[0]);
  const alive = () => readFileSync(pids, 'utf8').trim().split(' ').map(Number).filter(markOf);
  expect([alive().length, copies().length]).toEqual([2, 1]);
  await end();
  await until('nothing is left', () => call.aborted && alive().length === 0 && copies().length === 0);
});

test('the copy of a process that was killed is removed, and a live one is not', async () => {
  const abandoned = join(tmpdir(), `nightloom-graphify-${spawnSync('true').pid}-00000000-abcdef`);
  await withPrivateCopy([], async ({ root }) => {
    mkdirSync(abandoned);
    await removeAbandonedCopies();
    expect([existsSync(abandoned), existsSync(root)]).toEqual([false, true]);
  });
});

test("the chat server answers nobody without the run's key", async () => {
  const server = await startChatServer(async () => undefined);
  whenFinished(server.close);
  expect((await fetch(new URL('/api/chat', server.url), { method: 'POST', body: '{}' })).status).toBe(401);
});

test('doctor tries graphify out, and says how to install it', async () => {
  const check = (env) => checkGraphify(readSettings(env));
  expect(await check({})).toEqual([]);
  expect(await check(chosen(graphify))).toMatchObject([{ state: 'ok' }]);
  expect(await check(chosen(join(tempFolder(), 'none')))).toMatchObject([
    { state: 'failed', mend: expect.stringContaining(GRAPHIFY_PACKAGE) },
  ]);
});
