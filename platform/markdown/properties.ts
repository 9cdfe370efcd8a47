import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Node, parseDocument, visit } from 'yaml';

/** One top-level entry of the front matter. Values are always text, whatever type YAML would give them. */
export interface Property {
  /** Lower case, without spaces, hyphens and underscores: `Date Created` and `date_created` are one. */
  name: string;
  values: string[];
  isList: boolean;
  /** The entry was not valid YAML, and its text was taken as it stands. */
  guessed: boolean;
}

/** The YAML parser is slow on long or deeply nested input, which is then read line by line. */
const MAX_YAML_CHARS = 20_000;
export const MAX_SALVAGED_CHARS = 200_000;
const MAX_PROPERTIES = 30;
const KEY_LINE = /^([ \t]*)["']?([\p{L}_][\p{L}\p{N}_ -]{0,100})["']?[:：](.*)$/su;
/** `tags: #a` is a comment to YAML, and a tag to whoever typed it. */
const TAG_AS_COMMENT = /^(?:tags?:|[ \t]*-)[ \t]+#[^\s#]/im;
const NULL = /^(?:~|null|Null|NULL|)$/;

/** Reads the properties whose names are `wanted`. One broken entry costs no other. */
export function readProperties(yaml: string, wanted: (name: string) => boolean): Property[] {
  return (
    parseYaml(yaml, wanted)?.slice(0, MAX_PROPERTIES) ??
    splitEntries(yaml.slice(0, MAX_SALVAGED_CHARS))
      .filter((entry) => wanted(entry.name))
      .slice(0, MAX_PROPERTIES)
      .flatMap((entry) => parseYaml(entry.source, wanted) ?? guess(entry))
  );
}

export function propertyName(key: string): string {
  return key.toLowerCase().replace(/[\s_-]/g, '');
}

function mayNestDeeply(source: string): boolean {
  return source.split(/[[{]/).length > 500 || /(?:[-?:][ \t]+){50}/.test(source);
}

/** No look at the text foresees all the ways in which broken YAML nests. */
function parseYaml(source: string, wanted: (name: string) => boolean): Property[] | null {
  try {
    return yamlProperties(source, wanted);
  } catch (error) {
    if (error instanceof RangeError) return null;
    throw error;
  }
}

function yamlProperties(source: string, wanted: (name: string) => boolean): Property[] | null {
  if (source.length > MAX_YAML_CHARS || mayNestDeeply(source) || TAG_AS_COMMENT.test(source)) return null;
  const document = parseDocument(source, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false });
  if (document.errors.length > 0 || !isMap(document.contents)) return null;
  const targets = aliasTargets(document);
  if (!targets) return null;

  // An alias is followed one step and never expanded, so an alias bomb costs nothing.
  const resolve = (node: unknown) => targets.get(node) ?? node;
  const textOf = (node: unknown): string[] => {
    if (isScalar(node)) return node.type === 'PLAIN' && NULL.test(String(node.value)) ? [] : [String(node.value)];
    return isNode(node) && node.range ? [source.slice(node.range[0], node.range[1])] : [];
  };
  return document.contents.items.flatMap((pair) => {
    const name = isScalar(pair.key) ? propertyName(String(pair.key.value)) : '';
    if (!wanted(name)) return [];
    const node = resolve(pair.value);
    if (isMap(node)) return [];
    const values = isSeq(node)
      ? node.items.flatMap((item) => (isMap(item) ? [] : textOf(resolve(item))))
      : textOf(node);
    return { name, values: [...new Set(values)], isList: isSeq(node), guessed: false };
  });
}

/** What each alias stands for, or null if one stands for nothing: `title: *x*` is emphasis to whoever typed it. */
function aliasTargets(document: Document): Map<unknown, Node> | null {
  const anchors = new Map<string, Node>();
  const targets = new Map<unknown, Node>();
  let dangling = false;
  visit(document, {
    Node(_, node) {
      const target = isAlias(node) ? anchors.get(node.source) : undefined;
      if (target) targets.set(node, target);
      else if (isAlias(node)) dangling = true;
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });
  return dangling ? null : targets;
}

interface Entry {
  name: string;
  source: string;
  inline: string;
  below: string[];
}

function splitEntries(yaml: string): Entry[] {
  const entries: Entry[] = [];
  for (const line of yaml.split('\n')) {
    const [, indent, key, inline = ''] = KEY_LINE.exec(line) ?? [];
    const last = entries.at(-1);
    const nested = indent !== '' && last !== undefined && /^(?:[|>].?)?$/.test(last.inline);
    if (key !== undefined && !nested) {
      entries.push({ name: propertyName(key), source: line.trimStart(), inline: inline.trim(), below: [] });
    } else if (last && /^[\s-]/.test(line)) {
      last.source += `\n${line}`;
      last.below.push(line.trim());
    }
  }
  return entries;
}

function guess({ name, inline, below }: Entry): Property {
  const items = below.filter((line) => line.startsWith('-')).map((line) => line.slice(1));
  const isList = inline === '';
  return { name, values: (isList ? items : [inline]).map(unquote), isList, guessed: true };
}

export function unquote(text: string): string {
  const trimmed = text.trim();
  const [, , inner] = /^(["'])(.*)\1$/s.exec(trimmed) ?? /^(["'])([^"']*)$/.exec(trimmed) ?? [];
  return inner ?? trimmed;
}
