import type { Queryable } from '../../platform/db/database.ts';
import { byteLength } from '../../platform/markdown/limits.ts';
import { fileStem } from '../../platform/markdown/link-names.ts';
import { isChinese } from '../../platform/text/words.ts';
import { DIGEST_KINDS } from '../../platform/time/periods.ts';
import type { Facts } from './digest.ts';
import type { Draft, OwedDigest } from './drafts-store.ts';
import { activeNotes, type Part, partsOf } from './material-store.ts';
import { leftOutOfRollUp, type Material, planReadings } from './reading/readings.ts';

/** What a kind of digest knows from SQL beside its counts. `ids` are the period's notes. */
export type MoreFacts = (tx: Queryable, digest: OwedDigest, ids: number[]) => Promise<Partial<Facts>>;

/** A week that has a summary stands for its days. */
function coveringParts(parts: Part[]): Part[] {
  const covers = (week: Part, day: Part) =>
    week !== day && week.firstDay <= day.firstDay && week.lastDay >= day.lastDay;
  return parts.filter((part) => !parts.some((other) => other.result && covers(other, part)));
}

/** Works out what the model is to read for a period, and all that needs no model. */
export async function draftOf(tx: Queryable, digest: OwedDigest, moreFacts: MoreFacts | undefined): Promise<Draft> {
  const isRollUp = DIGEST_KINDS[digest.kind].madeFrom.length > 0;
  const notes = await activeNotes(tx, digest, { withText: !isRollUp });
  const ids = new Set(notes.map(({ id }) => id));
  const parts = isRollUp ? coveringParts(await partsOf(tx, digest)) : [];
  const material: Material[] = isRollUp
    ? parts
        .flatMap(({ name, result }) =>
          (result?.statements ?? []).map(({ text, noteIds }) => ({
            label: name,
            text,
            noteIds,
            bytes: byteLength(text),
          })),
        )
        .filter(({ noteIds }) => noteIds.every((id) => ids.has(id)))
    : notes.map(({ id, key, title, text, bytes }) => ({ label: title ?? fileStem(key), text, bytes, noteIds: [id] }));

  const { readings, leftOut } = planReadings(material);
  const facts: Facts = {
    notes: notes.length,
    newNotes: notes.filter((note) => note.isNew).length,
    bytes: notes.reduce((total, note) => total + note.bytes, 0),
    leftOut: leftOutOfRollUp(
      leftOut,
      parts.flatMap(({ result }) => result?.facts ?? []),
      notes.length,
    ),
    missingParts: parts.flatMap(({ name, stale, result }) => (stale ? name : (result?.facts.missingParts ?? []))),
    ...(await moreFacts?.(tx, digest, [...ids])),
  };
  const chinese = isChinese(readings.flatMap((sources) => sources.map(({ text }) => text)).join('\n'));
  return {
    language: digest.language ?? (chinese ? 'zh' : 'en'),
    facts,
    notes: [
      ...notes.map(({ id, hash }) => ({ id, hash })),
      ...(facts.connected ?? []).map(({ noteId }) => ({ id: noteId, hash: null })),
    ],
    readings: readings.map((sources) => ({ sources, language: digest.language })),
  };
}
