import { createHash } from 'node:crypto';
import type { Entry } from './feed.ts';

const PARTS = ['guid', 'link', 'title', 'text', 'date'] as const;
type Part = (typeof PARTS)[number];

/** A hash of each part that an entry has. */
export type Print = Record<Part, string | null>;

export const shortHash = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 16);

export function printOf({ guid, link, title, html, enclosures, writtenDate }: Entry): Print {
  const hash = (part: string | undefined) => (part ? shortHash(part) : null);
  const text = [html, ...enclosures].join('\n').trim();
  return { guid: hash(guid), link: hash(link), title: hash(title), text: hash(text), date: hash(writtenDate) };
}

const keyOf = (print: Print, parts: readonly Part[]) => parts.map((part) => print[part]).join();
export const wholeKey = (print: Print) => keyOf(print, PARTS);

export const differ = (a: Print, b: Print, parts: Part[]) => parts.some((part) => a[part] !== b[part]);
const agree = (a: Print, b: Print, part: Part) => a[part] !== null && a[part] === b[part];
const clash = (a: Print, b: Print, part: Part) => a[part] !== null && b[part] !== null && a[part] !== b[part];

interface Rule {
  same: readonly Part[];
  /** Parts that both lack count as the same. */
  lacking?: boolean;
  /** It pairs entries off even where several are alike. */
  alike?: boolean;
  unless?(a: Print, b: Print): boolean;
}

/** Surest first. `stableIds`: the feed has just shown that its ids last, so a new id speaks for a new entry. */
function rules(stableIds: boolean): Rule[] {
  const newId = (a: Print, b: Print) => clash(a, b, 'guid');
  const newIdAndDate = (a: Print, b: Print) => newId(a, b) && clash(a, b, 'date');
  const anyClash = (a: Print, b: Print) => newId(a, b) || clash(a, b, 'link') || clash(a, b, 'date');
  const nothingElse = (a: Print, b: Print) => !agree(a, b, 'title') && !agree(a, b, 'text') && !agree(a, b, 'date');
  return [
    { same: PARTS, lacking: true, alike: true },
    { same: ['link', 'title', 'text', 'date'], lacking: true, alike: !stableIds },
    { same: ['guid'], unless: (a, b) => clash(a, b, 'link') && nothingElse(a, b) },
    { same: ['link', 'title', 'text'], lacking: true, unless: (a, b) => stableIds && newIdAndDate(a, b) },
    { same: ['link', 'title', 'date'] },
    { same: ['link', 'title'], unless: newIdAndDate },
    { same: ['link', 'text'], unless: newIdAndDate },
    { same: ['title', 'text'], unless: (a, b) => clash(a, b, 'date') || (stableIds && newId(a, b)) },
    { same: ['title', 'date'], unless: (a, b) => clash(a, b, 'link') || (stableIds && newId(a, b)) },
    { same: ['link'], unless: anyClash },
    { same: ['title'], unless: anyClash },
    { same: ['text'], unless: anyClash },
  ];
}

function groupsOf<T extends Print>(prints: T[], { same, lacking }: Rule): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const print of prints) {
    if (!lacking && same.some((part) => print[part] === null)) continue;
    const key = keyOf(print, same);
    (groups.get(key) ?? groups.set(key, []).get(key))?.push(print);
  }
  return groups;
}

/**
 * Finds the known entry that each entry of a poll is, whatever their order. No single part is relied on, since ids
 * can be missing, shared or new in every poll. A part that several entries share tells nothing, and in doubt an
 * entry is new: a second note is less harm than one that is written over.
 */
export function matchEntries<Known extends Print>(polled: Print[], known: Known[]): Map<Print, Known> {
  const matches = new Map<Print, Known>();
  const taken = new Set<Known>();
  const knownIds = groupsOf(known, { same: ['guid'] });
  const stableIds = [...groupsOf(polled, { same: ['guid'] })].some(
    ([id, { length }]) => length === 1 && knownIds.get(id)?.length === 1,
  );
  for (const rule of rules(stableIds)) {
    if (matches.size === polled.length) break;
    const before = groupsOf(known, rule);
    for (const [key, group] of groupsOf(polled, rule)) {
      const others = before.get(key) ?? [];
      if (!rule.alike && (group.length > 1 || others.length > 1)) continue;
      const free = others.filter((other) => !taken.has(other));
      for (const print of group.filter((each) => !matches.has(each))) {
        const other = free.pop();
        if (!other || rule.unless?.(print, other)) break;
        matches.set(print, other);
        taken.add(other);
      }
    }
  }
  return matches;
}
