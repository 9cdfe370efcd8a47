import { byteLength, clip } from '../../../platform/markdown/limits.ts';
import { type Facts, MOST_SOURCES, READING_BYTES, SOURCE_OVERHEAD_BYTES, type Source } from '../digest.ts';

/** A period costs at most this many model calls. */
export const MOST_READINGS = 6;
const LABEL_BYTES = 120;
/** A source that must be cut shorter than this says too little. */
const SHORTEST_CUT_BYTES = 400;

/** `bytes` is the size of the whole text, of which `text` may be only the start. */
export type Material = Source & { bytes: number };

/** Ends at a line, a sentence or a word where one is near. */
function cut(text: string, bytes: number): string {
  if (byteLength(text) <= bytes) return text;
  const start = clip(text, bytes);
  const ends = [/^.*(?=\n)/s, /^.*(?:[.!?](?= )|[。！？])/s, /^.*(?= )/s].map((end) => end.exec(start)?.[0] ?? '');
  return ends.find((kept) => kept.length * 2 > start.length) ?? start;
}

/** Fills readings in order, giving each source at most `share` bytes. A long one goes on in the next reading. */
function fill(material: Material[], share: number) {
  const readings: Source[][] = [];
  let [room, read, taken] = [0, 0, 0];
  for (const { noteIds, ...source } of material) {
    const label = clip(source.label, LABEL_BYTES);
    const overhead = SOURCE_OVERHEAD_BYTES + byteLength(label);
    for (let rest = cut(source.text, share).trim(); rest !== ''; ) {
      const needs = overhead + Math.min(byteLength(rest), SHORTEST_CUT_BYTES);
      if (needs > room || readings.at(-1)?.length === MOST_SOURCES) {
        if (readings.length === MOST_READINGS) return { readings, read, taken };
        readings.push([]);
        room = READING_BYTES;
      }
      const text = cut(rest, room - overhead);
      readings.at(-1)?.push({ label, text, noteIds });
      room -= overhead + byteLength(text);
      const left = rest.slice(text.length).trimStart();
      read += byteLength(rest) - byteLength(left);
      rest = left;
    }
    taken++;
  }
  return { readings, read, taken };
}

/** Splits a period's material into model calls. When it does not all fit, the longest texts are cut first. */
export function planReadings(material: Material[]): { readings: Source[][]; leftOut: Facts['leftOut'] } {
  let share = MOST_READINGS * READING_BYTES;
  let plan = fill(material, share);
  while (plan.taken < material.length && share > SHORTEST_CUT_BYTES) {
    share = Math.max(SHORTEST_CUT_BYTES, Math.floor(share * 0.8));
    plan = fill(material, share);
  }
  const notesOf = (sources: Source[]) => new Set(sources.flatMap((source) => source.noteIds)).size;
  const total = material.reduce((sum, { text, bytes }) => sum + bytes - byteLength(text) + byteLength(text.trim()), 0);
  return {
    readings: plan.readings,
    leftOut: {
      notes: notesOf(material) - notesOf(plan.readings.flat()),
      percent: total > plan.read ? Math.min(99, Math.ceil((100 * (total - plan.read)) / total)) : 0,
    },
  };
}

/** A roll-up also lacks what its parts left out. A note that two parts left out counts twice, up to `notes`. */
export function leftOutOfRollUp(own: Facts['leftOut'], parts: Facts[], notes: number): Facts['leftOut'] {
  const sum = (of: (part: Facts) => number) => parts.reduce((total, part) => total + of(part), 0);
  const lost = sum(({ bytes = 0, leftOut }) => bytes * leftOut.percent) / (sum(({ bytes = 0 }) => bytes) || 1);
  return {
    notes: Math.min(notes, own.notes + sum(({ leftOut }) => leftOut.notes)),
    percent: Math.min(99, Math.ceil(lost + (own.percent * (100 - lost)) / 100)),
  };
}
