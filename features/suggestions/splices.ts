import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isMap, isNode, isScalar, isSeq, parseDocument, stringify } from 'yaml';
import type { Dialect } from '../../platform/markdown/conventions.ts';
import { readFrontMatter } from '../../platform/markdown/front-matter.ts';
import { layoutOf } from '../../platform/markdown/layout.ts';
import { linkName } from '../../platform/markdown/link-names.ts';
import { tagKey } from '../../platform/markdown/tags.ts';
import { type Splice, spliced } from '../../platform/text/decode-text.ts';
import { findNames } from './names.ts';
import { readNote } from './reading.ts';

interface Note {
  key: string;
  body: string;
}

export interface LinkTarget {
  key: string;
  /** The shortest name by which a wikilink reaches it. */
  name: string;
}

const insertion = (at: number, text: string): Splice => ({ start: at, end: at, text });
const lineEndOf = (body: string) => /\r\n?/.exec(body)?.[0] ?? '\n';

/** A wikilink, unless the note's own links are Markdown's or the name holds what a wikilink cannot. */
function linkTo(
  note: Note,
  target: LinkTarget,
  at: number,
  options: { text?: string; part?: string | null; wiki: boolean },
) {
  const { text, part, wiki } = options;
  if (wiki && !/[[\]|#^]/.test(target.name + text)) {
    if (!part && text && linkName(text) === linkName(target.name)) return `[[${text}]]`;
    const inTable = /^[\s>]*\|/.test(note.body.slice(note.body.lastIndexOf('\n', at) + 1, at));
    return `[[${target.name}${part ? `#${part}` : ''}${text ? `${inTable ? '\\|' : '|'}${text}` : ''}]]`;
  }
  const encoded = (raw: string) =>
    raw.replace(/[\s%()#<>:\\]/g, (sign) => encodeURIComponent(sign).replace('(', '%28').replace(')', '%29'));
  const path = posix.relative(posix.dirname(`/${note.key}`), `/${target.key}`);
  return `[${text ?? target.name.replace(/[[\]]/g, '\\$&')}](${encoded(path)}${part ? `#${encoded(part)}` : ''})`;
}

/**
 * Links the words of a mention, turns a broken link to the target, or else adds a link at the note's end. Undefined
 * where the place is gone, or a link there would be none, as after a code fence that is never closed.
 */
export function linkSplice(
  note: Note,
  target: LinkTarget,
  { text, mends }: { text: string | null; mends: string | null },
) {
  const reading = readNote(note);
  const wiki = reading.links.length === 0 || reading.links.some((link) => link.wiki);
  let splice: Splice | undefined;
  if (mends !== null) {
    const link = reading.links.find(({ address }) => address.target === mends);
    if (!link) return undefined;
    const { start, end, address } = link;
    const [, label] = (link.wiki ? /\|(.*)\]\]$/s : /^\[(.*?)\](?:[([].*)?$/s).exec(note.body.slice(start, end)) ?? [];
    const options = { part: address.part, wiki: link.wiki, ...(label && { text: label }) };
    splice = { start, end, text: linkTo(note, target, start, options) };
  } else if (text !== null) {
    const [places = []] = findNames(reading, [{ name: text, origin: 'title' }]).values();
    const place = places.find(({ start, end }) => note.body.slice(start, end) === text);
    splice = place && { ...place, text: linkTo(note, target, place.start, { text, wiki }) };
  } else {
    const [end, newLine] = [note.body.length, lineEndOf(note.body)];
    const link = linkTo(note, target, 0, { wiki });
    splice = insertion(end, /[\r\n]$/.test(note.body) ? newLine + link + newLine : newLine + newLine + link);
  }
  if (!splice) return undefined;
  const { start, text: inserted } = splice;
  const edited = spliced(note.body, splice);
  // After an exclamation mark the link would embed its target.
  if (mends === null && edited[start - 1] === '!') return undefined;
  const isLink = layoutOf(note.key, edited).links.some(
    (link) => link.start >= start && link.end <= start + inserted.length,
  );
  return isLink ? splice : undefined;
}

function tagsInsertion(body: string, tags: string[]): Splice | undefined {
  const newLine = lineEndOf(body);
  const names = tags.map((tag) => stringify(tag, { lineWidth: 0 }).trim());
  const items = (indent: string) => names.map((name) => `${newLine}${indent}- ${name}`).join('');
  const { bodyOffset } = readFrontMatter(body);
  const [, opening, yaml] =
    /^(\uFEFF?\s*---[ \t]*)(.*?)[\r\n]+(?:-{3,}|\.\.\.)\s*$/s.exec(body.slice(0, bodyOffset)) ?? [];
  if (opening === undefined || yaml === undefined) {
    return bodyOffset > 1
      ? undefined
      : insertion(bodyOffset, `---${newLine}tags:${items('  ')}${newLine}---${newLine}`);
  }
  const { contents } = parseDocument(yaml, { schema: 'failsafe', uniqueKeys: false });
  const pair = isMap(contents)
    ? contents.items.find(({ key }) => isScalar(key) && /^tags$/i.test(String(key.value)))
    : undefined;
  const at = (offset: number, text: string) => insertion(opening.length + offset, text);
  const endOfLine = (offset: number) => offset + yaml.slice(offset).search(/[\r\n]|$/);
  if (!pair) return at(yaml.length, `${newLine}tags:${items('  ')}`);
  const { value } = pair;
  if (isSeq(value) && value.range) {
    const last = value.items.at(-1);
    const end = isNode(last) && last.range ? last.range[1] : value.range[0] + 1;
    if (value.flow) return at(end, `${last ? ', ' : ''}${names.join(', ')}`);
    return at(endOfLine(end), items(/ *$/.exec(yaml.slice(0, value.range[0]))?.[0] ?? ''));
  }
  if (!isScalar(value) || !value.range) return undefined;
  if (value.value === '' && value.type === 'PLAIN') return at(endOfLine(value.range[0]), items('  '));
  const separator = /^[^,，、]+\s[^,，、]+$/.test(String(value.value)) ? ' ' : ', ';
  return at(value.range[1] - (value.type === 'PLAIN' ? 0 : 1), tags.map((tag) => separator + tag).join(''));
}

/** Logseq reads a page's properties only from its first lines, so front matter must not push them down. */
function logseqTagsInsertion(body: string, tags: string[]): Splice {
  const [own] = /^(?:- )?(?: *[^\s:]+::[^\r\n]*(?:\r\n?|\n))*? *tags::[^\r\n]*/i.exec(body) ?? [];
  if (own) return insertion(own.length, `${/::\s*$/.test(own) ? ' ' : ', '}${tags.join(', ')}`);
  const [line, newLine] = [`tags:: ${tags.join(', ')}`, lineEndOf(body)];
  const [first] = /^(?:- )?[^\s:]+::[^\r\n]*/.exec(body) ?? [];
  if (!first) return insertion(0, line + newLine + newLine);
  return insertion(first.length, newLine + (first.startsWith('- ') ? '  ' : '') + line);
}

/** Adds tags to the front matter, in the style of those that it has. Undefined unless that changes nothing else. */
export function tagsSplice(body: string, tags: string[], dialect?: Dialect | null): Splice | undefined {
  if (dialect === 'logseq' && readFrontMatter(body).bodyOffset === 0) return logseqTagsInsertion(body, tags);
  const splice = tagsInsertion(body, tags);
  const meaning = (text: string, more: string[]) => {
    const { bodyOffset, tags: own, ...rest } = readFrontMatter(text);
    return { ...rest, tags: new Set([...own, ...more].map(tagKey)), text: text.slice(bodyOffset) };
  };
  return splice && isDeepStrictEqual(meaning(spliced(body, splice), []), meaning(body, tags)) ? splice : undefined;
}
