import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { noteFiles } from '../vaults.ts';

const [NOTES, EDITS, MOVES, DELETIONS] = [100, 30, 5, 5];

const hash = (text: string) => createHash('sha256').update(text).digest('hex');
/** An order that looks random and is the same every time. */
const shuffled = (keys, salt) => keys.toSorted((a, b) => (hash(salt + a) < hash(salt + b) ? -1 : 1));
/** A word that stands in no note, and is too unlike the others to be merged with one. */
const newName = (seed) =>
  `Q${hash(seed)
    .slice(0, 9)
    .replace(/\d/g, (digit) => 'klmnprstvz'[digit])}`;

/** The first lines of the paragraphs that stand in no list, quotation or front matter. */
function paragraphLines(body: string): number[] {
  const text = body.replace(/^---\r?\n.*?\n---/s, (matter) => matter.replace(/[^\n]/g, ''));
  const tokens = new MarkdownIt({ html: true }).parse(text, {});
  const lines = tokens.filter(({ type, level }) => type === 'paragraph_open' && level === 0).map(({ map }) => map[0]);
  return lines.filter((line) => /^\p{L}/u.test(text.split('\n')[line]));
}

function put(vault: string, key: string, body: string) {
  mkdirSync(dirname(join(vault, key)), { recursive: true });
  writeFileSync(join(vault, key), body);
}

/**
 * A sample of the folder's notes, and a day's changes to it. Each edit brings a new name, and the notes that are moved
 * or deleted are edited ones, so that every change shows in the graph: it then `holds` that name or `lacks` it.
 */
export function planDay(source: string) {
  const all = shuffled(noteFiles(source), 'sample').map((key) => [key, readFileSync(join(source, key), 'utf8')]);
  // LightRAG refuses an empty note, and a copy of another.
  const distinct = all.filter(([, body], n) => body.trim() && all.findIndex((other) => other[1] === body) === n);
  const notes: Record<string, string> = Object.fromEntries(distinct.slice(0, NOTES));
  const keys = Object.keys(notes);
  const edited = shuffled(keys, 'edit')
    .filter((key) => paragraphLines(notes[key]).length > 0)
    .slice(0, EDITS);
  if (edited.length < EDITS) throw new Error(`This scene needs ${EDITS} notes with a paragraph of prose.`);

  function edit(key) {
    const [lines, starts] = [notes[key].split('\n'), paragraphLines(notes[key])];
    const at = starts[Number.parseInt(hash(key).slice(0, 8), 16) % starts.length];
    const body = lines.with(at, `${newName(key)} uses ${newName(`${key} too`)}. ${lines[at]}`).join('\n');
    return { kind: 'edits', removed: [key], added: [key], holds: newName(key), make: (vault) => put(vault, key, body) };
  }
  function move(key) {
    const to = `moved/${key}`;
    function make(vault) {
      mkdirSync(dirname(join(vault, to)), { recursive: true });
      renameSync(join(vault, key), join(vault, to));
    }
    return { kind: 'moves', removed: [key], added: [to], holds: newName(key), make };
  }
  function remove(key) {
    const make = (vault) => rmSync(join(vault, key));
    return { kind: 'deletions', removed: [key], added: [], lacks: newName(key), make };
  }
  return {
    notes,
    fill: (vault) => keys.map((key) => put(vault, key, notes[key])),
    changes: [...edited.map(edit), ...edited.slice(0, MOVES).map(move), ...edited.slice(-DELETIONS).map(remove)],
  };
}
