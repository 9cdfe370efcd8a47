import type { Line, PluginInput } from '../features/plugins/protocol.ts';

const STEP = { entries: 200, bytes: 4 * 1024 * 1024 };

interface Place {
  version: string;
  /** How many entries are saved. Missing once the whole version is. */
  saved?: number;
  /** No pass has reached its end yet. */
  first: boolean;
}

export function placeOf(cursor: string | null): Place {
  return cursor === null ? { version: '', saved: 0, first: true } : JSON.parse(cursor);
}

export function isSynced(cursor: string | null, version: string): boolean {
  const place = placeOf(cursor);
  return place.version === version && place.saved === undefined;
}

function* stepsOf<Entry extends { bytes: number }>(entries: Entry[]): Generator<Entry[]> {
  let [step, bytes] = [[] as Entry[], 0];
  for (const entry of entries) {
    step.push(entry);
    bytes += entry.bytes;
    if (step.length < STEP.entries && bytes < STEP.bytes) continue;
    yield step;
    [step, bytes] = [[], 0];
  }
  if (step.length > 0) yield step;
}

/**
 * One pass over a source that can only be read whole: puts its entries, then deletes the notes that it no longer has.
 * A version must always give its entries in the same order, so that a pass that was cut short can go on.
 */
export async function* pass<Entry extends { key: string; bytes: number }>(
  { cursor, keys }: PluginInput<unknown>,
  version: string,
  entries: Entry[],
  put: (step: Entry[]) => Promise<Line[]>,
): AsyncGenerator<Line> {
  const { first, ...before } = placeOf(cursor);
  const at = (place: Place): Line => ({ op: 'cursor', cursor: JSON.stringify(place) });
  let saved = before.version === version ? (before.saved ?? 0) : 0;
  const present = new Set(entries.map(({ key }) => key));
  const gone = keys.filter((key) => !present.has(key));
  yield* gone.map((key): Line => ({ op: 'leaving', key }));
  for (const step of stepsOf(entries.slice(saved))) {
    yield* await put(step);
    saved += step.length;
    yield at({ version, saved, first });
  }
  for (const step of stepsOf(gone.map((key) => ({ key, bytes: 0 })))) {
    yield* step.map(({ key }): Line => ({ op: 'delete', key }));
    yield at({ version, saved, first });
  }
  yield at({ version, first: false });
}
