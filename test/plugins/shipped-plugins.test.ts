import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import { findInstalled, pluginFolder } from '../../features/plugins/installed.ts';
import { runPlugin } from '../../features/plugins/process.ts';
import { checkSettings } from '../../features/plugins/settings.ts';
import { parseNote } from '../../platform/markdown/parse-note.ts';
import { commandOutput } from '../../platform/system/command.ts';
import { readExport } from '../../plugins/bookmarks/export.ts';
import { notesOf } from '../../plugins/bookmarks/notes.ts';
import { canPin, remoteEnvironment } from '../../plugins/git/remote.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { tempFolder } from '../support/servers.ts';

const signal = new AbortController().signal;

/** Each call is one sync of the real program, from where the last one ended. */
function syncer(id, given, { allowPrivate = false } = {}) {
  const [notes, home] = [{}, tempFolder()];
  let cursor = null;
  return async () => {
    const { manifest, folder } = await findInstalled([pluginFolder(id)], id);
    const settings = checkSettings(manifest, given, true);
    const input = { settings, cursor, keys: Object.keys(notes), allow_private_urls: allowPrivate };
    const [warnings, changed] = [[], []];
    for await (const batch of runPlugin({ folder, command: manifest.command, input, secrets: [], home, signal })) {
      for (const put of batch.puts) notes[put.key] = put;
      for (const key of batch.deletes) delete notes[key];
      changed.push(...batch.puts, ...batch.deletes);
      warnings.push(...batch.warnings);
      cursor = batch.cursor ?? cursor;
    }
    return { notes, keys: Object.keys(notes).sort(), warnings, changed };
  };
}

const exportOf = (body) =>
  `<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<TITLE>Bookmarks</TITLE>\n<H1>Bookmarks</H1>\n<DL><p>\n${body}</DL><p>\n`;
const link = (name, title = name) => `<DT><A HREF="https://${name}.example/">${title}</A>\n`;
const EXPORT = exportOf(`
  <DT><H3>Tea</H3><DD>About the folder
  <DL><p>
    <DT><H3>乌龙</H3>
    <DL><p><DT><A HREF="https://mei:pw@tea.example/a?b=1&amp;c=(2)" ADD_DATE="1700000000" TAGS="tea,drinks">Q&amp;A</A>
      <DD>Two
lines
    </DL><p>
    <DT><A HREF="javascript:void(0)">Bookmarklet</A>
  </DL><p>
  <HR><DT><A HREF="https://tea.example/a?b=1&c=(2)" ADD_DATE="1600000000000000"></A>
  ${link('looms')}`);

test('an export gives one note for each address, with its folders, tags and first date', () => {
  const { notes, leftOut } = notesOf(readExport(EXPORT));
  expect(leftOut).toBe(1);
  expect(notes).toMatchObject([
    {
      title: 'Q&A',
      body: '[Q\\&A](<https://tea.example/a?b=1&c=(2)>)\n\nTwo lines\n\nFolder: Tea / 乌龙\n',
      tags: ['tea', 'drinks'],
      created_at: '2020-09-13T12:26:40.000Z',
    },
    { title: 'looms', body: '[looms](<https://looms.example/>)\n', created_at: undefined },
  ]);
});

test("a page's title makes no link or tag", () => {
  const [{ body }] = notesOf(readExport(exportOf(`${link('a', '](b.md) [[Secret]] #tag')}<DD># Heading #more`))).notes;
  expect(parseNote({ key: 'a.md', body })).toMatchObject({ links: [], tags: [], headings: [] });
});

test('many folders side by side are read, and what is no whole export is refused', () => {
  const folder = `<DT><H3>F</H3>\n<DL><p>\n${link('a')}</DL><p>\n`;
  expect(readExport(exportOf(folder.repeat(1000))).map(({ folders }) => folders)).toEqual(Array(1000).fill(['F']));
  expect(() => readExport(exportOf('<DL>'.repeat(1000)))).toThrow('nested more than');
  expect(() => readExport('<html><dl><dt><a href="https://a.example">Log in</a></dl>')).toThrow(
    'not a bookmarks export',
  );
  for (let end = 0; end <= EXPORT.lastIndexOf('</DL>'); end++) expect(() => readExport(EXPORT.slice(0, end))).toThrow();
});

test('bookmarks follow their file, however it is saved', async () => {
  const file = join(tempFolder(), 'bookmarks.html');
  const sync = syncer('bookmarks', { file });
  writeFileSync(file, exportOf(link('a') + link('b')));
  const [kept] = (await sync()).keys;
  expect((await sync()).changed).toEqual([]);
  writeFileSync(file, `\ufeff${exportOf(link('a', '茶')).replaceAll('\n', '\r\n')}`, 'utf16le');
  expect(Object.values((await sync()).notes)).toMatchObject([{ key: kept, title: '茶' }]);
});

test.each(['bookmarks', 'git'])('%s does not connect to a private address', async (id) => {
  const server = await loopbackServer((response) => response.end());
  for (const url of [server.url, `http://localhost:${server.port}/notes`]) {
    await expect(syncer(id, { url })()).rejects.toThrow('is not a public address');
  }
  expect(server.connections).toBe(0);
});

test('bookmarks come from a link', async () => {
  const { url } = await loopbackServer((response) => response.end(EXPORT));
  expect((await syncer('bookmarks', { url }, { allowPrivate: true })()).keys).toHaveLength(2);
});

function repository() {
  const path = tempFolder();
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args) =>
    execFileSync('git', ['-C', path, '-c', 'user.name=A', '-c', 'user.email=a@a.example', ...args], { env });
  git('init', '--quiet', '--initial-branch=main');
  function commit(files, date = '2024-05-01T00:00:00Z') {
    for (const [name, content] of Object.entries<any>(files)) {
      mkdirSync(dirname(join(path, name)), { recursive: true });
      if (content === null) rmSync(join(path, name));
      else writeFileSync(join(path, name), content);
    }
    git('add', '--all');
    git('commit', '--quiet', '--message=Change', `--date=${date}`);
  }
  /** git's own HTTP server. */
  const serve = () =>
    loopbackServer(async (response, { method, path: target, headers, body }) => {
      const [PATH_INFO, QUERY_STRING = ''] = target.split('?');
      const request = { REQUEST_METHOD: method, PATH_INFO, QUERY_STRING, CONTENT_TYPE: headers['content-type'] };
      const child = spawn('git', ['http-backend'], {
        env: { ...env, ...request, GIT_PROJECT_ROOT: path, GIT_HTTP_EXPORT_ALL: '1' },
      });
      child.stdin.on('error', () => {}).end(body);
      const answer = await buffer(child.stdout);
      response.setHeader('content-type', /Content-Type: (.*)/.exec(answer.toString('latin1'))[1]);
      response.end(answer.subarray(answer.indexOf('\r\n\r\n') + 4));
    });
  return { path, git, commit, serve };
}

test("a repository's committed Markdown becomes notes under its own rules, and no link is followed", async () => {
  const { path, commit } = repository();
  const outside = join(tempFolder(), 'outside.md');
  writeFileSync(outside, 'Outside.');
  commit({ 'docs/茶 "a".md': 'Old.', 'README.md': 'Top.', '.nightloomignore': 'drafts/' }, '2020-01-01T00:00:00Z');
  symlinkSync(outside, join(path, 'docs/link.md'));
  commit({
    'docs/茶 "a".md': '\ufeffNew.\r\n',
    'docs/diary.MD': 'Dear diary.',
    'docs/.nightloom-index-only': '/diary.md',
    'docs/large.md': 'x'.repeat(6 * 2 ** 20),
    ...Object.fromEntries(['drafts/a.md', '.trash/a.md', 'a.txt'].map((name) => [`docs/${name}`, 'Left out.'])),
  });
  writeFileSync(join(path, 'docs/uncommitted.md'), 'Not yet.');

  const { notes, keys, warnings } = await syncer('git', { path, folder: 'docs' })();
  expect([keys, warnings]).toEqual([['diary.MD', '茶 "a".md'], ['large.md: It is over the limit of 5 MB.']]);
  expect(notes).toMatchObject({
    'diary.MD': { index_only: true },
    '茶 "a".md': {
      body: 'New.\n',
      index_only: false,
      created_at: '2020-01-01T00:00:00.000Z',
      updated_at: '2024-05-01T00:00:00.000Z',
    },
  });
  await expect(syncer('git', { path, folder: 'dcos' })()).rejects.toThrow('has no folder dcos/');
  await expect(syncer('git', { path, branch: 'main:*' })()).rejects.toThrow("is not a branch's name");
});

test('a remote repository is followed through a rewritten history, and is not fetched while it stands still', async () => {
  const { git, commit, serve } = repository();
  const server = await serve();
  const sync = syncer('git', { url: `${server.url}/.git`, branch: 'main', token: 'open' }, { allowPrivate: true });
  commit({ 'a.md': 'A.' });
  commit({ 'b.md': 'B.' });
  expect((await sync()).keys).toEqual(['a.md', 'b.md']);
  expect(server.requests.splice(0)[0].headers.authorization).toBe(`Basic ${btoa('git:open')}`);
  expect([(await sync()).changed, server.requests.map(({ method }) => method)]).toEqual([[], ['GET']]);
  git('reset', '--quiet', '--hard', 'HEAD~');
  commit({ 'a.md': null, 'c.md': 'C.' });
  expect((await sync()).keys).toEqual(['c.md']);
});

test("git follows no redirect and uses none of the operator's configuration", async () => {
  const target = await loopbackServer((response) => response.end());
  const server = await loopbackServer((response, { path }) =>
    response.writeHead(302, { location: target.url + path }).end(),
  );
  const home = tempFolder();
  writeFileSync(join(home, '.gitconfig'), '[http]\nextraHeader = X-Operator: yes\n');
  vi.stubEnv('HOME', home);
  const syncing = syncer('git', { url: server.url }, { allowPrivate: true })().finally(vi.unstubAllEnvs);
  await expect(syncing).rejects.toThrow('The address redirects.');
  expect([target.connections, server.requests[0].headers['x-operator']]).toEqual([0, undefined]);
});

test('git dials the address that was checked', async () => {
  const { commit, serve } = repository();
  commit({ 'a.md': 'A.' });
  const url = new URL(`http://pinned.invalid:${(await serve()).port}/.git`);
  const network = { lookup: async () => [{ address: '127.0.0.1', family: 4 }], isPublic: () => true };
  const env = await remoteEnvironment({ url, username: 'git', allowPrivate: false }, tempFolder(), network);
  const listed = await buffer(
    commandOutput({ argv: ['git', 'ls-remote', url.href], cwd: env.HOME, env, maxOutputBytes: 999, signal }),
  );
  expect(`${listed}`).toContain('refs/heads/main');
  expect(['2.9.5', '2.36.1', '2.37.0', '3.0.0'].map((version) => canPin(`git version ${version}`))).toEqual([
    false,
    false,
    true,
    true,
  ]);
});
