import { type Entry, FIRST_FETCH_ENTRIES } from './feed.ts';
import { differ, matchEntries, type Print, shortHash, wholeKey } from './matching.ts';

export interface PolledEntry extends Entry {
  print: Print;
}

export interface KnownEntry extends Print {
  /** Its note's file name. */
  name: string;
  skipped: boolean;
}

export interface Changes {
  /** Entries that are new, or no longer as they were recorded. */
  seen: KnownEntry[];
  toWrite: { name: string; entry: Entry; isNew: boolean }[];
}

/** One without a date ranks with the entry before it in the feed. */
function newest(entries: PolledEntry[], now: Date): PolledEntry[] {
  let time = now.getTime();
  const timed = entries.map((entry) => {
    time = Math.min(entry.date?.getTime() ?? time, now.getTime());
    return { entry, time };
  });
  return timed.sort((a, b) => b.time - a.time).map(({ entry }) => entry);
}

/** What a poll changes. `version` is different in each poll, so that no two entries are ever given one name. */
export function changesOf(
  entries: PolledEntry[],
  known: KnownEntry[],
  { first, version, now }: { first: boolean; version: number; now: Date },
): Changes {
  const distinct = [...new Map(entries.map((entry) => [wholeKey(entry.print), entry])).values()];
  const matches = matchEntries(
    distinct.map(({ print }) => print),
    known,
  );
  const changes: Changes = { seen: [], toWrite: [] };
  let room = first ? FIRST_FETCH_ENTRIES : Infinity;
  for (const entry of newest(distinct, now)) {
    const { print } = entry;
    const old = matches.get(print);
    if (old && wholeKey(old) === wholeKey(print)) continue;
    const { name, skipped } = old ?? { name: shortHash(`${version} ${wholeKey(print)}`), skipped: room-- <= 0 };
    changes.seen.push({ ...print, name, skipped });
    // Some feeds give every entry a new id or today's date in each poll. That is no edit.
    if (!skipped && (!old || differ(old, print, ['link', 'title', 'text'])))
      changes.toWrite.push({ name, entry, isNew: !old });
  }
  return changes;
}
