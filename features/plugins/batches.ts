import { giveWay, type Queryable } from '../../platform/db/database.ts';
import {
  deleteSourceNotes,
  type PutOutcome,
  protectSuccessors,
  putSourceNotes,
  type SourceNote,
} from '../../platform/db/source-notes.ts';
import { storable } from '../../platform/markdown/limits.ts';
import { Problem } from '../../platform/problem.ts';
import type { Counts } from '../../workflows/rules/run.ts';
import { keyPrefixOf, sourceOf } from './manifest.ts';
import { type Batch, MAX_WARNINGS, type Put } from './protocol.ts';
import { redact } from './redaction.ts';
import { type Claim, holdClaim, saveProgress } from './store.ts';

const WARNING_CHARACTERS = 400;

const LEFT_OUT: Partial<Record<PutOutcome, string>> = {
  edited: 'You changed this note, so it was kept as it is',
  taken: 'A note from elsewhere has this key',
  refused: 'This note has more than 5 MB, or its key more than 1024 bytes',
};

const CARRIED = 'This note seems to be an index-only one that has moved, so it is index-only too';

/** What one sync has saved so far. */
export interface Progress {
  changes: number;
  warnings: string[];
}

const noteOf = (prefix: string, { key, body, title, tags, index_only, created_at, updated_at }: Put): SourceNote => ({
  ...{ key: prefix + key, body, title, tags, indexOnly: index_only },
  createdAt: created_at ? new Date(created_at) : null,
  updatedAt: updated_at ? new Date(updated_at) : null,
});

/** Writes a batch's changes with its cursor, unless another sync or other settings have taken over. */
export async function saveBatch(
  tx: Queryable,
  { claim, batch, secrets, before }: { claim: Claim; batch: Batch; secrets: string[]; before: Progress },
): Promise<Progress & { counts: Counts }> {
  if (!(await holdClaim(tx, claim))) throw new Problem('conflict', 'A later sync took over from this one.');
  // A sync with nothing to say leaves the warnings of the last one in sight.
  const silent = batch.cursor === undefined && batch.puts.length + batch.deletes.length + batch.warnings.length === 0;
  if (silent) return { ...before, counts: {} };

  await giveWay(tx);
  const [from, prefix] = [{ user: claim.user, source: sourceOf(claim.plugin) }, keyPrefixOf(claim.plugin)];
  const [notes, gone] = [batch.puts.map((put) => noteOf(prefix, put)), batch.deletes.map((key) => prefix + key)];
  const outcomes = await putSourceNotes(tx, from, notes);
  const written = notes.flatMap((note, at) =>
    outcomes[at] === 'created' || outcomes[at] === 'updated' ? { ...note, isNew: outcomes[at] === 'created' } : [],
  );
  const carried = await protectSuccessors(tx, from, written, [...gone, ...batch.leaving.map((key) => prefix + key)]);
  const deleted = gone.length > 0 ? await deleteSourceNotes(tx, from, gone) : 0;
  const count = (wanted: PutOutcome) => outcomes.filter((outcome) => outcome === wanted).length;
  const [created, updated] = [count('created'), count('updated')];

  const leftOut = outcomes.flatMap((outcome, at) =>
    LEFT_OUT[outcome] ? `${LEFT_OUT[outcome]}: ${notes[at]?.key}` : [],
  );
  const added = [...carried.map((key) => `${CARRIED}: ${key}`), ...batch.warnings, ...leftOut]
    .slice(0, MAX_WARNINGS - before.warnings.length)
    .map((text) => storable(redact(text.slice(0, WARNING_CHARACTERS), secrets)));
  const warnings = [...before.warnings, ...added];
  await saveProgress(tx, claim, batch.cursor, warnings);
  return { changes: before.changes + created + updated + deleted, warnings, counts: { created, updated, deleted } };
}
