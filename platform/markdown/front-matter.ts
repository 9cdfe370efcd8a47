import { type Dialect, logseqProperties, notionProperties } from './conventions.ts';
import { findFrontMatter, possibleFrontMatter } from './front-matter-block.ts';
import { BoundedList, clip, MAX_NAME_BYTES, storable } from './limits.ts';
import { linkName } from './link-names.ts';
import { type Property, readProperties, unquote } from './properties.ts';
import { tagKey } from './tags.ts';

export interface FrontMatter {
  title: string | null;
  tags: string[];
  aliases: string[];
  /** Dates are the text as it was typed: only the caller knows the owner's time zone. */
  created: string | null;
  updated: string | null;
  indexOnly: boolean;
  /** Where the note's text starts, in the string that was given. */
  bodyOffset: number;
  warnings: string[];
}

/** The property names that each field is read from, the most telling first. */
const NAMES = {
  title: ['title'],
  tags: ['tags', 'tag'],
  aliases: ['aliases', 'alias'],
  created: ['created', 'datecreated', 'createdat', 'createddate', 'creationdate', 'date', '创建时间', '创建日期'],
  updated: [
    ...['updated', 'modified', 'datemodified', 'dateupdated', 'updatedat', 'modifiedat', 'modifieddate'],
    ...['modificationdate', 'lastmod', 'lastmodified', 'lastmodifiedat', 'lastupdated', '更新时间', '修改时间'],
  ],
  indexOnly: ['indexonly'],
};
const WANTED = new Set(Object.values(NAMES).flat());

const INDEX_ONLY_LINE = /^[ \t{-]*["']?index[_ -]?only["']?[ \t]*[:：=](.*)$/gim;
const YES = /^(?:true|yes|y|on|1)$/i;
const NO = /^(?:false|no|n|off|0|null|~|)$/i;

/** The properties that an app writes as a note's first lines. `index_only:: true` is heeded whoever wrote it. */
function propertyLines(text: string, dialect: Dialect | undefined): Property[] {
  if (dialect === 'notion') return notionProperties(text);
  return logseqProperties(text).filter(({ name }) => dialect === 'logseq' || NAMES.indexOnly.includes(name));
}

/** Never throws. A warning means that something was guessed or left out, and holds none of the note's text. */
export function readFrontMatter(body: string, dialect?: Dialect): FrontMatter {
  const block = findFrontMatter(body);
  const warnings = new Set(block?.warning ? [block.warning] : []);
  const bodyOffset = block?.bodyOffset ?? (body.startsWith('\uFEFF') ? 1 : 0);
  const properties = [
    ...(block ? readProperties(block.yaml, (name) => WANTED.has(name)) : []),
    ...propertyLines(body.slice(bodyOffset), dialect),
  ];

  const read = (field: keyof typeof NAMES): Property[] => {
    const found = NAMES[field].flatMap((name) => properties.filter((property) => property.name === name));
    if (found.some((property) => property.guessed)) {
      warnings.add(`The front matter's "${field}" is not valid YAML; its text was taken as it stands.`);
    }
    return found;
  };
  const single = (field: 'title' | 'created' | 'updated'): string | null => {
    const [first, second] = read(field).filter((property) => property.values.some((value) => tidy(value) !== ''));
    if (!first) return null;
    if (second?.name === first.name || first.isList) {
      warnings.add(`The front matter's "${field}" is not one plain value; the first was taken.`);
    }
    return clip(first.values.map(tidy).find((value) => value !== '') ?? '', MAX_NAME_BYTES);
  };

  const tags = new BoundedList<string>('tags', warnings);
  for (const tag of read('tags').flatMap(splitTags)) tags.add(tag, tagKey(tag));
  const aliases = new BoundedList<string>('aliases', warnings);
  for (const alias of read('aliases').flatMap(splitAliases)) aliases.add(alias, linkName(alias));

  return {
    title: single('title'),
    tags: tags.toArray(),
    aliases: aliases.toArray(),
    created: single('created'),
    updated: single('updated'),
    indexOnly: isIndexOnly(possibleFrontMatter(body), properties, warnings),
    bodyOffset,
    warnings: [...warnings],
  };
}

function tidy(value: string): string {
  return storable(value).replace(/\s+/g, ' ').trim();
}

/** A list that is not valid YAML still has its brackets. */
function commaSeparated({ values, isList, guessed }: Property, separator: RegExp): string[] {
  if (isList) return values;
  return values.flatMap((value) => (guessed ? value.replace(/^\[|\]$/g, '') : value).split(separator).map(unquote));
}

function splitTags(property: Property): string[] {
  const hasCommas = property.values.some((value) => /[,，、]/.test(value));
  return commaSeparated(property, hasCommas ? /[,，、]/ : /\s/)
    .flatMap((item) => tidy(item).split(/[,，]| (?=#)/))
    .map((tag) =>
      tag
        .replace(/^[# ]+/, '')
        .replace(/^\[\[?(.*?)\]\]?$/, '$1')
        .trim(),
    )
    .filter((tag) => tagKey(tag) !== '');
}

function splitAliases(property: Property): string[] {
  return commaSeparated(property, /[,，]/)
    .map(tidy)
    .filter((alias) => linkName(alias) !== '');
}

/**
 * Errs on the side of privacy. The lines are searched as well as the parsed properties, so that no mistake
 * around the flag can hide it, and any value but a clear "no" sets it.
 */
function isIndexOnly(yaml: string, properties: Property[], warnings: Set<string>): boolean {
  const values = [
    ...properties.filter(({ name }) => NAMES.indexOnly.includes(name)).flatMap((property) => property.values),
    ...Array.from(yaml.matchAll(INDEX_ONLY_LINE), ([, value = '']) => value),
  ]
    .map((value) =>
      unquote(
        value
          .replace(/#.*/s, '')
          .trim()
          .replace(/[,}].*/s, ''),
      ),
    )
    .filter((value) => !NO.test(value));
  if (values.length > 0 && !values.some((value) => YES.test(value))) {
    warnings.add('The front matter\'s "index_only" is neither true nor false; it was taken as true.');
  }
  return values.length > 0;
}
