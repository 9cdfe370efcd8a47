import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { namesOf, openingOf } from '../../features/suggestions/names.ts';
import { indexEntry, type LinkIndex, suggest, type Target } from '../../features/suggestions/ranking.ts';
import { readNote } from '../../features/suggestions/reading.ts';
import { fileStem, linkName, linkNames } from '../../platform/markdown/link-names.ts';
import { parseNote } from '../../platform/markdown/parse-note.ts';
import { columns, print } from '../../platform/system/terminal.ts';
import { decodeText } from '../../platform/text/decode-text.ts';
import { shareOfEach, shareText } from './shares.ts';

/** Each link to a note becomes what a reader sees of it, less its folders. */
const unlinked = (body: string) =>
  body
    .replace(/(?<!!)\[([^[\]\n]+)\]\((?!\w+:)(?:[^()\n]|\([^()\n]*\))+\)/g, '$1')
    .replace(/!?\[\[([^[\]\n]+)\]\]/g, (_, inner: string) => {
      const [target = '', alias] = inner.split(/\\?\|/);
      return alias ?? fileStem(target.replace(/#.*/, ''));
    });

/** Each note without its links, and the notes that they led to. */
export function withoutLinks(files: Record<string, string>) {
  const notes = Object.entries(files).map(([key, body], id) => ({ id, key, body, ...parseNote({ key, body }) }));
  const ids = new Map<string, number>();
  for (const { id, key, aliases } of notes) {
    for (const name of [...linkNames(key), ...aliases.map(linkName)]) if (!ids.has(name)) ids.set(name, id);
  }
  return notes.map((note) => ({
    ...note,
    body: unlinked(note.body),
    meant: note.links.flatMap(({ name }) => ids.get(name) ?? []).filter((id) => id !== note.id),
  }));
}

/** What the job keeps in Postgres. */
function indexOf(notes: ReturnType<typeof withoutLinks>): LinkIndex {
  const numbers = new Map<string, number>();
  const termOf = (text: string) => numbers.get(text) ?? numbers.set(text, numbers.size).size - 1;
  const [holders, names] = [new Map<string, Set<number>>(), new Map<string, Target[]>()];
  for (const note of notes) {
    const { terms, keywords } = indexEntry(readNote(note));
    for (const term of terms) holders.set(term, (holders.get(term) ?? new Set()).add(note.id));
    for (const name of namesOf(note)) {
      const opening = openingOf(name.name);
      names.set(opening, [...(names.get(opening) ?? []), { ...name, target: note.id, keywords: keywords.map(termOf) }]);
    }
  }
  const holding = (terms: string[]) =>
    [...(holders.get(terms[0]) ?? [])].filter((id) => terms.every((term) => holders.get(term)?.has(id)));
  return {
    termOf,
    namesOpening: async (openings) => openings.flatMap((opening) => names.get(opening) ?? []),
    namesLike: async () => [],
    holders: async (lists, limit) => lists.map((terms) => holding(terms).slice(0, limit)),
  };
}

/** For each note that had a link to another, whether its first suggestion is one of those. */
export async function scoreLinks(files: Record<string, string>) {
  const notes = withoutLinks(files);
  const index = indexOf(notes);
  const results = [];
  for (const note of notes.filter(({ meant }) => meant.length > 0)) {
    const [first] = await suggest({ ...note, linked: [], broken: [] }, index);
    results.push({ right: note.meant.includes(first?.target), tuned: note.id % 2 === 0 });
  }
  const share = (some: typeof results) => shareOfEach(some.map(({ right }) => right));
  return { all: share(results), untuned: share(results.filter(({ tuned }) => !tuned)) };
}

export function readVault(folder: string): Record<string, string> {
  const keys = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((key) => key.endsWith('.md'));
  return Object.fromEntries(keys.sort().map((key) => [key, decodeText(readFileSync(join(folder, key))).text]));
}

export const program = new Command('node scripts/eval/links.mjs')
  .description("turn vaults' links into plain words, and count the notes whose first suggestion is one of them")
  .argument('<folders...>')
  .action(async (folders: string[]) => {
    const rows = [['Vault', 'All notes', 'The half not tuned on']];
    for (const folder of folders) {
      const { all, untuned } = await scoreLinks(readVault(folder));
      rows.push([folder, shareText(all), shareText(untuned)]);
    }
    print(columns(rows).join('\n'));
  });
