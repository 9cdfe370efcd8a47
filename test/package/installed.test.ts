import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import { packagePath } from '../../platform/package-root.ts';
import { nightloom, serve } from '../support/command-line.ts';
import { docx, pdf } from '../support/documents.ts';
import { TOKEN } from '../support/nightloom.ts';
import { startScriptedOllama } from '../support/scripted-ollama.ts';
import { tempFolder, whenFinished } from '../support/servers.ts';
import { gitUrl, install, tarball } from './projects.ts';

const SOURCES = { tarball, git: gitUrl };
const ACTION = 'Mei will order the kettles.';
const VAULT = {
  'Meeting.md': `#meeting We talked about [[Oolong]]. ${ACTION}`,
  'Oolong.md': 'Oolong depends on Oxidation.',
  // These are read in a thread, and the Chinese needs a character map from another package.
  'report.docx': docx(['The harvest was early.']),
  'label.pdf': pdf([[[50, 50, '乌龙茶']]]),
};
const BOOKMARKS = '<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><DT><A HREF="https://example.org/">Kettles</A></DL>';

let folder;
beforeAll(async () => {
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'nightloom-package-')));
  await Promise.all(
    Object.entries(SOURCES).map(async ([name, make]) => install(join(folder, name), await make(folder))),
  );
  return () => rmSync(folder, { recursive: true, force: true });
});

describe.each(Object.keys(SOURCES))('installed from %s', (name) => {
  const inProject = (...path) => join(folder, name, ...path);

  test("it builds a vault's graph, answers a question, runs the example job and a plugin, and serves the page", async () => {
    const vault = tempFolder();
    for (const [file, content] of Object.entries(VAULT)) writeFileSync(join(vault, file), content);
    cpSync(inProject('node_modules/nightloom/examples/jobs/action-items.mjs'), inProject('action-items.mjs'));
    const ollama = await startScriptedOllama();
    whenFinished(ollama.close);
    ollama.script(({ format }: any) => (format.properties.actions ? { actions: [ACTION] } : undefined));
    const env = {
      NIGHTLOOM_HOME: tempFolder(),
      NIGHTLOOM_PORT: '0',
      NIGHTLOOM_TOKEN: TOKEN,
      NIGHTLOOM_JOBS: 'graph-evolve,action-items,plugin-sync',
      NIGHTLOOM_JOB_MODULES: 'action-items.mjs',
      NIGHTLOOM_PLUGINS: 'bookmarks',
      OLLAMA_HOST: ollama.url,
    };
    const installed = { cwd: inProject(), program: inProject('node_modules/.bin/nightloom') };

    const once = await nightloom(['up', '--vault', vault, '--user', 'mei', '--once', '--json'], env, installed);
    expect(once.status, once.stderr).toBe(0);
    // Documents are index-only, and so are not in the graph.
    expect(once.json).toMatchObject({ notes: 2, jobs: { 'action-items': { outcome: 'done', processed: 1 } } });

    const { http } = await serve(['up'], env, installed);
    const read = async (path) => (await http('GET', `/v1/users/mei/${path}`)).body;
    expect(new Set((await read('graph')).edges.map(({ origin }) => origin))).toEqual(
      new Set(['link', 'tag', 'text', 'model']),
    );
    const asked = await http('POST', '/v1/users/mei/ask', { question: 'Who will order the kettles?' });
    expect(asked.body).toMatchObject({ answer: expect.stringContaining('Mei'), citations: [{ note: 'Meeting.md' }] });
    expect((await read('notifications')).items.map(({ text }) => text)).toContain(`Meeting.md: ${ACTION}`);
    expect((await read('notes/report.docx')).body).toBe('The harvest was early.\n');
    expect((await read('notes/label.pdf')).body).toBe('乌龙茶\n');

    writeFileSync(inProject('bookmarks.html'), BOOKMARKS);
    await http('PUT', '/v1/users/mei/plugins/bookmarks', { settings: { file: inProject('bookmarks.html') } });
    await http('POST', '/v1/jobs/plugin-sync/run?wait=true');
    expect((await read('notes')).items.map(({ title }) => title)).toContain('Kettles');

    const files = new Set(['/']);
    for (const path of files) {
      const { status, body } = await http('GET', path);
      expect(status, path).toBe(200);
      for (const [, file] of body.matchAll(/(?:="\/page|url\("?\.)\/([\w.-]+)/g)) files.add(`/page/${file}`);
    }
    expect(new Set([...files].map((path) => path.split('.').at(-1)))).toEqual(
      new Set(['/', 'svg', 'css', 'js', 'woff2']),
    );
  });

  test('its types resolve, and refuse wrong calls', async () => {
    const files = ['client-usage.ts', 'job-usage.ts'];
    for (const file of files) cpSync(packagePath('test/fixtures', file), inProject(file));
    const flags = '--noEmit --strict --module nodenext --target es2023 --types node'.split(' ');
    const args = [packagePath('node_modules/typescript/bin/tsc'), ...flags, ...files];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: inProject() }).catch((error) => error);
    // Declarations are checked too, since one that cannot be resolved would only turn into `any`. Other packages' faults
    // are their own.
    const faults = stdout.split('\n').filter((line) => /^(?!node_modules\/(?!nightloom\/))\S/.test(line));
    expect(faults).toEqual([]);
  });
});
