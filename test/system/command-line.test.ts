import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { sql } from '../../platform/db/database.ts';
import { packagePath } from '../../platform/package-root.ts';
import { nightloom, serve } from '../support/command-line.ts';
import { privateServers, SHORT_WAITS } from '../support/nightloom.ts';
import { freePort, tempFolder, until } from '../support/servers.ts';

function folderOf(name, files) {
  const folder = join(tempFolder(), name);
  mkdirSync(folder);
  for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, file), text as string);
  return folder;
}

describe('with nothing running', () => {
  test('`up --once` builds the example without a model, and the graph can be read afterwards', async () => {
    const OLLAMA_HOST = `127.0.0.1:${await freePort()}`;
    const env = { NIGHTLOOM_HOME: tempFolder(), NIGHTLOOM_ENCODERS: 'off', OLLAMA_HOST };
    const once = await nightloom(['up', '--vault', packagePath('examples/garden'), '--once', '--json'], env);
    expect(once).toMatchObject({ status: 0, stderr: expect.stringContaining('ollama serve') });
    expect(once.json).toMatchObject({
      notes: 26,
      import: { user: 'garden', added: 27 },
      jobs: { 'graph-evolve': { outcome: 'deferred' } },
    });

    const { json: graph } = await nightloom(['graph', '--user', 'garden', '--json'], env);
    expect([graph.nodes.length, graph.edges.length]).toEqual([once.json.nodes, once.json.edges]);
    expect(new Set(graph.edges.map((edge) => edge.origin))).toEqual(new Set(['link', 'tag', 'text']));
    expect(await nightloom(['run', 'autotag'], env)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('not running'),
    });
  });

  test('wrong usage exits with 2 and says what to do', async () => {
    const env = { NIGHTLOOM_HOME: tempFolder() };
    const results = await Promise.all(
      [
        ['up', '--user', 'mei'],
        ['run', 'autotagg'],
        ['pause', '--for', 'ever'],
      ].map((args) => nightloom(args, env)),
    );
    expect(results.map(({ status, stderr }) => [status, stderr])).toEqual([
      [2, expect.stringContaining('--vault')],
      [2, expect.stringContaining('wiki-lint')],
      [2, expect.stringContaining('such as 30m')],
    ]);
  });

  test('.env is read as Windows saves it, and the environment wins over it', async () => {
    const cwd = tempFolder();
    writeFileSync(
      join(cwd, '.env'),
      Buffer.from('\ufeffNIGHTLOOM_PORT=high\r\nNIGHTLOOM_MODEL_SLOTS=none\r\n', 'utf16le'),
    );
    const { status, json } = await nightloom(
      ['up', '--json'],
      { NIGHTLOOM_HOME: cwd, NIGHTLOOM_MODEL_SLOTS: '1' },
      { cwd },
    );
    expect([status, json.error.match(/NIGHTLOOM_\w+/g)]).toEqual([2, ['NIGHTLOOM_PORT']]);
  });
});

describe('beside a running service', () => {
  let servers;
  let service;
  let vault;
  /** The home is all that a command needs. */
  const command = (...args) => nightloom(args, { NIGHTLOOM_HOME: servers.env.NIGHTLOOM_HOME });
  const labels = async (user) =>
    (await service.http('GET', `/v1/users/${user}/graph`)).body.nodes.map((node) => node.label);

  beforeAll(async () => {
    servers = await privateServers({
      temporal: true,
      env: { NIGHTLOOM_EVOLVE_QUIET: '1h', NIGHTLOOM_JOBS: 'graph-evolve,wiki-lint' },
    });
    vault = folderOf('mei', {
      'cache.md': 'Redis depends on Memory. See [[queue]].',
      'queue.md': 'Kafka uses Zookeeper.',
    });
    service = await serve(['up', '--vault', vault], servers.env);
  });

  test('a first import is built without waiting for quiet, and a later save when it is asked for', async () => {
    await until('the graph is announced', () => service.output.stderr.includes('The graph of mei has 2 notes'));
    expect(await labels('mei')).toContain('Zookeeper');

    writeFileSync(join(vault, 'queue.md'), 'Kafka uses Raft.');
    await until('the save is seen', () => servers.db.first(sql`SELECT FROM nightloom.notes WHERE body LIKE '%Raft%'`));
    expect((await command('run', 'graph-evolve', '--user', 'mei', '--json')).json).toMatchObject({
      outcome: 'done',
      processed: 1,
    });
    expect(await labels('mei')).not.toContain('Zookeeper');
  });

  test('`import` brings in another folder, and `graph` prints it as GraphML', async () => {
    const { json } = await command(
      'import',
      folderOf('notes', { 'a.md': 'Tea uses Water.' }),
      '--user',
      'kai',
      '--json',
    );
    expect(json).toMatchObject({ user: 'kai', added: 1 });
    await until('it is built', async () => (await labels('kai')).includes('Water'));
    expect((await command('graph', '--user', 'kai', '--format', 'graphml')).stdout).toMatch(
      /^<\?xml.*Water.*<\/graphml>\s*$/s,
    );
  });

  test('`up` and `page` print a link for the operator, and `page --user` one for that user', async () => {
    const printed = async (...flags) => (await command('page', '--json', ...flags)).json.page;
    const signIn = async (link) =>
      (await service.http('POST', '/v1/session', { token: link.split('sign-in=')[1] }, '')).body;
    expect(service.info.page).toContain(`${service.info.api}/#/?user=mei&`);
    for (const link of [service.info.page, await printed()]) {
      expect(await signIn(link)).toEqual({ role: 'operator', user: null });
    }
    expect(await signIn(await printed('--user', 'mei'))).toEqual({ role: 'user', user: 'mei' });
  });

  test('a second `up` is refused for its home, and one in another home for its port', async () => {
    const port = new URL(service.info.api).port;
    const [sameHome, samePort] = await Promise.all([
      nightloom(['up'], { ...SHORT_WAITS, NIGHTLOOM_HOME: servers.env.NIGHTLOOM_HOME }),
      nightloom(['up'], { ...servers.env, NIGHTLOOM_HOME: tempFolder(), NIGHTLOOM_PORT: port }),
    ]);
    expect(sameHome).toMatchObject({ status: 2, stderr: expect.stringContaining(`pid ${service.child.pid}`) });
    expect(samePort).toMatchObject({ status: 2, stderr: expect.stringContaining('NIGHTLOOM_PORT') });
    expect((await service.http('GET', '/readyz')).status).toBe(200);
  });

  test('Schedules are listed, paused and resumed', async () => {
    const paused = async () =>
      (await command('schedules', 'list', '--json')).json.items.filter((item) => item.paused).map((item) => item.id);
    await command('schedules', 'pause', 'wiki-lint');
    expect(await paused()).toEqual(['nightloom-wiki-lint']);
    await command('schedules', 'resume', 'wiki-lint');
    expect(await paused()).toEqual([]);
  });

  test('a pause defers model work, which is no failure, and `resume` lets it go on', async () => {
    await command('pause', '--for', '2h');
    await servers.write('ana', { 'a.md': 'Bread uses Flour.' });
    expect(await command('run', 'graph-evolve', '--user', 'ana')).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/deferred.*nightloom resume/s),
    });
    await command('resume');
    await until('the model has read it', async () => (await labels('ana')).includes('Flour'));
  });

  test('an item that keeps failing is listed, and retried on request', async () => {
    servers.ollama.script((call) => (call.prompt.includes('Poison') ? 'rubbish' : undefined));
    await servers.write('lee', { 'bad.md': 'Poison uses Glass.' });
    await command('run', 'graph-evolve', '--user', 'lee');
    await until('it is set aside', () => servers.db.first(sql`SELECT FROM nightloom.item_failures WHERE set_aside`));
    expect((await command('set-aside')).stdout).toMatch(/graph-evolve +lee +bad\.md/);

    servers.ollama.script(undefined);
    expect((await command('set-aside', 'retry', '--user', 'lee', '--json')).json).toEqual({ retried: 1 });
    await command('run', 'graph-evolve', '--user', 'lee');
    expect(await labels('lee')).toContain('Glass');
  });

  test('a job that no worker serves is not waited for', async () => {
    expect(await command('run', 'autotag')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('NIGHTLOOM_JOBS'),
    });
  });
});
