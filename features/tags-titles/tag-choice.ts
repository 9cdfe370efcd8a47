import { tagKey } from '../../platform/markdown/tags.ts';
import { stem } from '../../platform/text/words.ts';
import { isEntityName } from '../graph/index.ts';
import { marksStatus } from './topics.ts';

const MAX_TAGS = 5;
const MAX_NEW_TAGS = 2;
export const MAX_TAG_CHARS = 40;

const MAX_NEW_TAG_WORDS = 3;
const MAX_NEW_TAG_IDEOGRAPHS = 8;

/** Obsidian allows neither sign in a tag, and dropping them would make one tag of three languages. */
function spellSigns(key: string): string {
  return key.replace(/(?<=\p{L})\+\+/gu, 'pp').replace(/(?<=\p{L})#(?!\p{L})/gu, 'sharp');
}

/**
 * Equal for names that mean one tag: `Presence Sensors` and `presence-sensor`, `Node.js` and `nodejs`, `C++` and `cpp`.
 * Looser than `tagKey`, so it chooses among tags and never merges those that a person made.
 */
export function tagLikeness(name: string): string {
  const joined = spellSigns(tagKey(name))
    .replace(/(?<=\p{L})[.'’](?=\p{L})/gu, '')
    .replace(/[\s_\p{Pd}]+/gu, '-')
    .replace(/(?<!\d)-|-(?!\d)/g, '');
  return stem(joined) || tagKey(name);
}

export interface TagsAround {
  /** All of the user's tags, oldest first. */
  existing: string[];
  /** Those that a person put on the note. */
  given: string[];
  /** Those that a person took off the note. */
  removed: string[];
  /** Those that a job put on the note. */
  auto: string[];
}

/**
 * A note's automatic tags for these topics: the user's own spelling where a tag exists, and a few new ones. None is
 * like one that a person ruled on, or marks a status.
 */
export function chooseTags(topics: string[], { existing, given, removed }: TagsAround): string[] {
  const taken = new Set([...given, ...removed].map(tagLikeness));
  const existingTag = tagFinder(existing);
  const tags = topics.flatMap((topic) => {
    const made = newTag(topic);
    const tag = existingTag(topic) ?? (made && (existingTag(made) ?? made));
    return tag && !marksStatus(tag) && !taken.has(tagLikeness(tag)) && taken.add(tagLikeness(tag)) ? tag : [];
  });
  const tooNew = tags.filter((tag) => !existingTag(tag)).slice(MAX_NEW_TAGS);
  return tags.filter((tag) => !tooNew.includes(tag)).slice(0, MAX_TAGS);
}

/** Finds the very same tag among `names`, else the first one like it. */
function tagFinder(names: string[]): (name: string) => string | undefined {
  const [byKey, byLikeness] = [firstBy(names, tagKey), firstBy(names, tagLikeness)];
  return (name) => byKey.get(tagKey(name)) ?? byLikeness.get(tagLikeness(name));
}

function firstBy(names: string[], keyOf: (name: string) => string): Map<string, string> {
  return new Map(names.map((name) => [keyOf(name), name] as const).reverse());
}

/** The name as an Obsidian tag, unless it is a sentence, a stop word or a number. */
function newTag(name: string): string | undefined {
  const words = spellSigns(tagKey(name))
    .replace(/(?<=\p{L})[.'’](?=\p{L})/gu, '')
    .split(/[\s._\p{Pd}]+/u)
    .filter(Boolean);
  const tag = words.join('-');
  const wellFormed =
    /^[\p{L}\p{N}][\p{L}\p{N}\p{M}-]*$/u.test(tag) &&
    tag.length <= MAX_TAG_CHARS &&
    words.length <= MAX_NEW_TAG_WORDS &&
    (tag.match(/\p{sc=Han}/gu)?.length ?? 0) <= MAX_NEW_TAG_IDEOGRAPHS;
  return wellFormed && isEntityName(name) ? tag : undefined;
}
