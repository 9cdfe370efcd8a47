import { posix } from 'node:path';
import type { Line, PluginInput } from '../../features/plugins/protocol.ts';
import { isDigestFile } from '../../features/vaults/files/generated-files.ts';
import { matcherOf } from '../../features/vaults/files/patterns.ts';
import { MAX_NOTE_BYTES } from '../../platform/markdown/note-limits.ts';
import { decodeText } from '../../platform/text/decode-text.ts';
import { isSynced, pass, placeOf } from '../pass.ts';
import { type File, fileDates, listFiles, readFiles } from './files.ts';
import { type Git, localRepository, remoteRepository } from './repository.ts';

type Input = PluginInput<{
  url?: string;
  path?: string;
  branch?: string;
  folder?: string;
  username: string;
  token?: string;
  index_only: boolean;
}>;

/** A rule file counts at the top of the repository and in the chosen folder. */
async function readRule(git: Git, files: File[], prefix: string, name: string): Promise<(path: string) => boolean> {
  const found = files.filter(({ path }) => path === name || path === prefix + name);
  const matchers = (await readFiles(git, found)).map(({ path: own, content }) => {
    const { covers } = matcherOf(decodeText(content).text.split('\n'));
    return (path: string) => covers(path.slice(own.length - name.length));
  });
  return (path) => matchers.some((matches) => matches(path));
}

export async function* sync(input: Input): AsyncGenerator<Line> {
  const { url = '', path, branch, folder = '', username, token, index_only } = input.settings;
  const { git, tip, fetch } = await (path === undefined
    ? remoteRepository({ url: new URL(url), username, token, allowPrivate: input.allow_private_urls }, branch)
    : localRepository(path, branch));
  if (isSynced(input.cursor, tip)) return;

  // Only the first pass needs the history, so that old files do not all count as written today.
  const { first } = placeOf(input.cursor);
  const commit = await fetch(first);
  const dates = first ? await fileDates(git, commit) : undefined;
  const prefix = posix.join('/', folder.normalize('NFC'), '/').slice(1);
  const files = (await listFiles(git, commit)).map((file) => ({
    ...file,
    path: file.path.normalize('NFC'),
    dates: dates?.get(file.path),
  }));
  const inside = files.filter((file) => file.path.startsWith(prefix));
  if (prefix && inside.length === 0) throw new Error(`The repository has no folder ${prefix}`);

  const isIgnored = await readRule(git, files, prefix, '.nightloomignore');
  const isIndexOnly = await readRule(git, files, prefix, '.nightloom-index-only');
  const notes = inside
    .map((file) => ({ ...file, key: file.path.slice(prefix.length) }))
    .filter(({ key }) => /\.(md|markdown)$/i.test(key) && !/(^|\/)(\.|node_modules\/)/.test(key))
    .filter((file) => !isIgnored(file.path));

  yield* pass(input, commit, notes, async (step) => {
    const fits = ({ bytes }: File) => bytes <= MAX_NOTE_BYTES;
    const warn = (key: string, text: string): Line => ({ op: 'warning', message: `${key}: ${text}` });
    const puts = (await readFiles(git, step.filter(fits))).flatMap(({ key, path, content, dates }): Line[] => {
      const { text: body, warnings } = decodeText(content);
      if (isDigestFile(body)) return [];
      const put: Line = { op: 'put', key, body, index_only: index_only || isIndexOnly(path), ...dates };
      return [put, ...warnings.map((text) => warn(key, text))];
    });
    return [
      ...puts,
      ...step.filter((file) => !fits(file)).map(({ key }) => warn(key, 'It is over the limit of 5 MB.')),
    ];
  });
}
