import { createHash } from 'node:crypto';
import type { Put } from '../../features/plugins/protocol.ts';
import { clip } from '../../platform/markdown/limits.ts';
import type { Bookmark } from './export.ts';

const oneLine = (text: string) => text.replace(/\s+/g, ' ').trim();
const distinct = (texts: string[]) => [...new Set(texts.map(oneLine).filter(Boolean))];

/** A page's title is a stranger's text, and must make no link, tag or markup. */
const literal = (text: string) =>
  text
    .replace(/[\\`*_[\]<>#|~$%=&]/g, '\\$&')
    .replace(/^[-+]/, '\\$&')
    .replace(/^(\d+)([.)])/, '$1\\$2');

/** Undefined for a bookmarklet, a saved query and the like. A login has no place in a note. */
function webAddress(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') return undefined;
  return Object.assign(url, { username: '', password: '' }).href;
}

/** The key comes from the address alone, so a bookmark that is renamed or moved stays the same note. */
function noteOf(url: string, twins: Bookmark[]): Put {
  const { hostname } = new URL(url);
  const [title = hostname] = distinct(twins.map((each) => each.title));
  const descriptions = distinct(twins.map((each) => each.description));
  const folders = distinct(twins.map((each) => each.folders.join(' / ')));
  const paragraphs = [
    `[${literal(title)}](<${url.replaceAll('\\', '%5C')}>)`,
    ...descriptions.map(literal),
    ...folders.map((folder) => `Folder: ${literal(folder)}`),
  ];
  return {
    op: 'put',
    key: `${clip(hostname, 255)}/${createHash('sha256').update(url).digest('hex').slice(0, 16)}.md`,
    title: clip(title, 500),
    body: `${paragraphs.join('\n\n')}\n`,
    tags: distinct(twins.flatMap(({ tags }) => tags.map((tag) => clip(tag, 100)))).slice(0, 500),
    created_at: twins.flatMap(({ addedAt }) => addedAt ?? []).sort()[0],
  };
}

/** One note for each address, however many folders hold it. */
export function notesOf(bookmarks: Bookmark[]): { notes: Put[]; leftOut: number } {
  const byAddress = new Map<string, Bookmark[]>();
  let leftOut = 0;
  for (const bookmark of bookmarks) {
    const url = webAddress(bookmark.url);
    if (url === undefined) leftOut++;
    else if (byAddress.has(url)) byAddress.get(url)?.push(bookmark);
    else byAddress.set(url, [bookmark]);
  }
  return { notes: [...byAddress].map(([url, twins]) => noteOf(url, twins)), leftOut };
}
