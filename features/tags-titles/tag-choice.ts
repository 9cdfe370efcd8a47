import { BadAnswer } from '../../models/errors.ts';
import { byteLength } from '../../platform/markdown/limits.ts';
import { tagKey } from '../../platform/markdown/tags.ts';
import { echoes, phraseFinder, stem } from '../../platform/text/words.ts';
import { isEntityName } from '../graph/index.ts';

const MAX_TAGS = 5;
const MAX_NEW_TAGS = 2;
export const MAX_TAG_CHARS = 40;
export const MAX_OFFERED_TAGS = 30;

const MAX_OFFERED_TAG_BYTES = 80;
const MAX_NEW_TAG_WORDS = 3;
const MAX_NEW_TAG_IDEOGRAPHS = 8;

/** A few too many are trimmed. More than this is a list of words, not a choice. */
const MAX_ANSWERED_TAGS = 2 * MAX_TAGS;

/** A model that gives more known tags than this, none of them mentioned in the note, is copying the list. */
const MAX_UNMENTIONED_TAGS = 2;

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

/** The tags to show the model: those that the note mentions, then the most used. */
export function offeredTags(known: string[], note: string): string[] {
  const inNote = phraseFinder(note);
  const showable = known.filter((name) => byteLength(name) <= MAX_OFFERED_TAG_BYTES && !/[<>\p{Cc}]/u.test(name));
  return [...new Set([...showable.filter(inNote), ...showable])].slice(0, MAX_OFFERED_TAGS);
}

export interface TagSources {
  /** As the model was shown it. */
  note: string;
  /** Most used first. */
  known: string[];
  instructions: string;
}

/** Keeps the answers that mean a known tag, and a few new ones that the note mentions. Throws `BadAnswer`. */
export function chooseTags(answers: string[], { note, known, instructions }: TagSources): string[] {
  if (answers.length > MAX_ANSWERED_TAGS) {
    throw new BadAnswer('malformed', `The model gave ${answers.length} tags, where a note gets at most ${MAX_TAGS}.`);
  }
  const inNote = phraseFinder(note);
  if (answers.some((answer) => echoes(answer, instructions, inNote))) {
    throw new BadAnswer('ungrounded', 'The model repeated its instructions.');
  }

  const knownTag = tagFinder(known);
  const choices = new Map<string, { tag: string; isNew: boolean; mentioned: boolean }>();
  for (const answer of answers) {
    const name = bare(answer);
    const fresh = inNote(name) ? newTag(name) : undefined;
    const reused = knownTag(answer) ?? knownTag(name) ?? (fresh && knownTag(fresh));
    const tag = reused ?? fresh;
    if (!tag || choices.has(tagLikeness(tag))) continue;
    choices.set(tagLikeness(tag), { tag, isNew: !reused, mentioned: inNote(name) || inNote(tag) });
  }

  const all = [...choices.values()];
  const unmentioned = all.filter(({ mentioned }) => !mentioned);
  const dropped = [
    ...all.filter(({ isNew }) => isNew).slice(MAX_NEW_TAGS),
    ...(unmentioned.length > MAX_UNMENTIONED_TAGS ? unmentioned : []),
  ];
  const tags = all.filter((choice) => !dropped.includes(choice)).map(({ tag }) => tag);
  if (tags.length === 0) throw new BadAnswer('ungrounded', 'The model gave no tag that the text supports.');
  return tags.slice(0, MAX_TAGS);
}

export interface TagsAround {
  /** All of the user's tags, oldest first. */
  existing: string[];
  /** Those that a person put on the note. */
  given: string[];
  /** Those that a person took off the note. */
  removed: string[];
}

/** A note's automatic tags: the chosen ones as the user spells them, without any like one that a person ruled on. */
export function settleTags(chosen: string[], { existing, given, removed }: TagsAround): string[] {
  const ruledOn = new Set([...given, ...removed].map(tagLikeness));
  const existingTag = tagFinder(existing);
  return chosen.filter((name) => !ruledOn.has(tagLikeness(name))).map((name) => existingTag(name) ?? name);
}

/** Finds the very same tag among `names`, else the first one like it. */
function tagFinder(names: string[]): (name: string) => string | undefined {
  const [byKey, byLikeness] = [firstBy(names, tagKey), firstBy(names, tagLikeness)];
  return (name) => byKey.get(tagKey(name)) ?? byLikeness.get(tagLikeness(name));
}

function firstBy(names: string[], keyOf: (name: string) => string): Map<string, string> {
  return new Map(names.map((name) => [keyOf(name), name] as const).reverse());
}

/** Models copy the quotation marks, brackets and full stop around a name. */
function bare(answer: string): string {
  return answer.slice(0, 1000).replace(/^[\s"'“‘「『《[*`#]+|[\s"'”’」』》\]*`.,:;!?。，：；！？]+$/g, '');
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
