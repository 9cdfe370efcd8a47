import { type Property, propertyName } from './properties.ts';

/** The app that wrote a note. With none, a note is read as Obsidian reads it, and Bear's tags are understood too. */
export type Dialect = 'obsidian' | 'logseq' | 'notion';

/** What a vault's own files say about one of its notes, and neither its key nor its text can. */
export interface Conventions {
  dialect?: Dialect;
  /** The day of a daily note, by the vault's format. */
  day?: string;
  /** What the app calls the page, where that is not its file's name. */
  name?: string;
}

const NOTION_ID = /(?:^|[ /])[\da-f]{32}\.md$/;
const MOST_PROPERTY_CHARACTERS = 20_000;

/** An export from Notion has no settings, but ends every name in the page's id. */
export function dialectOf(key: string, conventions?: Conventions | null): Dialect | undefined {
  return NOTION_ID.test(key) && conventions?.dialect !== 'logseq' ? 'notion' : conventions?.dialect;
}

/** Commas part the pages that a Logseq property names, and brackets or a `#` mark one by themselves. */
export function logseqPages(value: string): string[] {
  const pages = value.matchAll(/#?\[\[([^[\]]+)\]\]|#([^\s,，#]+)|((?:(?!\s#)[^,，[\]])+)/g);
  return Array.from(pages, ([, linked, tagged, plain]) => (linked ?? tagged ?? plain ?? '').trim()).filter(Boolean);
}

const linesOf = (text: string) =>
  text
    .slice(0, MOST_PROPERTY_CHARACTERS)
    .trimStart()
    .split(/\r\n?|\n/);
const property = (name: string, values: string[], isList: boolean) => ({ name, values, isList, guessed: false });

/** The `key:: value` lines that open a page, with or without a bullet. */
export function logseqProperties(text: string): Property[] {
  const properties: Property[] = [];
  for (const line of linesOf(text.replace(/^\s*- /, ''))) {
    const [, key, value = ''] = /^\s*([^\s:]+)::(.*)$/.exec(line) ?? [];
    if (key === undefined) break;
    const name = propertyName(key);
    const isList = name === 'tags' || name === 'alias';
    properties.push(property(name, isList ? logseqPages(value) : [value.trim()], isList));
  }
  return properties;
}

/** Notion's own names for its properties, in English and Chinese. */
const NOTION_NAMES = new Map([
  ['createdtime', 'created'],
  ['日期', 'date'],
  ['lastedited', 'updated'],
  ['lasteditedtime', 'updated'],
  ['上次编辑时间', 'updated'],
  ['标签', 'tags'],
]);

/** The `Key: value` lines in the paragraph under a page's title. */
export function notionProperties(text: string): Property[] {
  const [title = '', ...rest] = linesOf(text);
  if (!title.startsWith('# ')) return [];
  const [paragraph = ''] = rest
    .join('\n')
    .trimStart()
    .split(/\n\s*\n/, 1);
  return Array.from(paragraph.matchAll(/^([^:\n]{1,100}): (.+)$/gm)).flatMap(([, key = '', value = '']) => {
    const name = NOTION_NAMES.get(propertyName(key)) ?? propertyName(key);
    if (name === 'title' || name.startsWith('alias')) return [];
    if (name === 'tags' || name === 'tag') return property(name, value.split(','), true);
    // A date may be a mention, or a range, with its offset in brackets.
    const start = value.replace(/^@/, '').replace(/→[^(]*/, '');
    return property(name, [start.replace(/\(((?:GMT|UTC)[^()]*)\)/, '$1')], false);
  });
}
