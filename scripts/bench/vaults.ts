import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { seededChance, several } from './chance.ts';

const NOTES = 500;

/** Paths from the vault's root, without hidden folders. */
export function noteFiles(vault: string): string[] {
  const paths = readdirSync(vault, { recursive: true, encoding: 'utf8' });
  return paths.filter((path) => path.endsWith('.md') && !/(^|\/)\./.test(path)).sort();
}

/** The same 500 notes every time: most of them short and a few very long, with links, tags and names. */
export function generateVault(folder: string): void {
  const { random, below } = seededChance();
  const word = () => several(1 + below(3), () => 'bdfklmnprstv'[below(12)] + 'aeiou'[below(5)]).join('');
  const names = several(3000, () => `${'BDFKLMNPRSTV'[below(12)]}o${word()}`);
  const name = () => names[Math.floor(random() ** 2 * names.length)];

  function sentence() {
    const words = several(6 + below(14), word).join(' ');
    const kind = below(10);
    if (kind === 0) return `The ${words} [[note ${below(NOTES)}]].`;
    return kind < 4 ? `${name()} ${['uses', 'depends on', 'causes'][below(3)]} ${name()} ${words}.` : `The ${words}.`;
  }
  const paragraph = () => (below(8) === 0 ? `## ${name()}\n\n` : '') + several(2 + below(5), sentence).join(' ');

  for (let n = 0; n < NOTES; n++) {
    const paragraphs = several(n % 50 === 0 ? 120 : 1 + Math.floor(random() ** 2 * 20), paragraph);
    mkdirSync(join(folder, `topic ${n % 10}`), { recursive: true });
    const body = `---\ntags: [theme${below(20)}]\n---\n${paragraphs.join('\n\n')}\n`;
    writeFileSync(join(folder, `topic ${n % 10}`, `note ${n}.md`), body);
  }
}

/** Each run of three words within a clause. An ideograph counts as a word. */
function phrases(text: string): string[] {
  return text.split(/[^\p{L}\p{M} ]+/u).flatMap((clause) => {
    const words = clause.match(/\p{sc=Han}|[^\p{sc=Han} ]+/gu) ?? [];
    return words.slice(2).map((_, at) => words.slice(at, at + 3).join(' '));
  });
}

/** The vault's prose, found without Nightloom's parser: no front matter, code, comments, wikilinks or addresses. */
function* prose(vault: string): Generator<string> {
  const markdown = new MarkdownIt({ html: true });
  for (const file of noteFiles(vault)) {
    const body = readFileSync(join(vault, file), 'utf8').replace(/^---\r?\n.*?\n---/s, '');
    // Obsidian allows spaces in a link's address, which CommonMark would take for text.
    const text = body.replace(/%%.*?%%|\[\[[^\n]*?\]\]|(?<=\]\()[^()\n]*(?=\))/gs, '.');
    for (const { children } of markdown.parse(text, {})) {
      for (const { type, content } of children ?? []) if (type === 'text') yield content.replace(/\w+:\/\/\S+/g, '.');
    }
  }
}

/** The distinct phrases of the vault's prose, and those of them that stand in no prompt. */
export function coverage(vault: string, prompts: string[]) {
  const sent = new Set(prompts.flatMap(phrases));
  const all = [...new Set([...prose(vault)].flatMap(phrases))];
  // The edge of a piece of text can fall inside a word, as in `un**believ**able`.
  const text = prompts.join('\n').replace(/\s/g, '');
  return { total: all.length, missing: all.filter((one) => !sent.has(one) && !text.includes(one.replaceAll(' ', ''))) };
}
