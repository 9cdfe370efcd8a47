import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { isContention } from '../../../platform/db/database.ts';
import { Problem } from '../../../platform/problem.ts';
import { copySpan } from '../files/copy-time.ts';
import { type FolderView, type Unavailable, viewFolder } from '../files/folder.ts';
import { unmatchedPatterns, withinFolder } from '../files/patterns.ts';
import { attachmentsOf, deleteNotes, notesOf, setProtection, type VaultNote } from '../notes-store.ts';
import {
  changeVault,
  Overtaken,
  recordScan,
  refusedDocuments,
  rememberVault,
  setCopySpan,
  type Vault,
  vaultsOf,
} from '../store.ts';
import { foldersOf, judgeChanges, lostFolders, type Verdict } from './changes.ts';
import { claimFolder } from './choice.ts';
import { checkPatterns, rememberPatterns } from './given-patterns.ts';
import { brokenRulesHold, lostFoldersHold, unavailableHold, verdictHold } from './holds.ts';
import type { Voice } from './messages.ts';
import type { VaultOptions, VaultReport } from './options.ts';
import { planProtection } from './protection.ts';
import { doubtsOf, type Survey, surveyFolder } from './survey.ts';
import { inBatches, type Target, warningsOf, writeAttachments, writeFiles } from './writes.ts';

export interface Pass {
  /** With a canonical folder. */
  options: VaultOptions;
  voice: Voice;
  /** The folder has been watched since the last pass. */
  watched?: boolean;
  since?: { view: FolderView; touched: string[] };
  signal?: AbortSignal;
}

export interface PassResult {
  report: VaultReport;
  /** Absent if the folder could not be listed. */
  view?: FolderView;
}

type Counts = Target['counts'];

const SETTLE_MS = 1500;
const REPLAN_PAUSE_MS = 200;
const NOTHING = { first: false, notes: 0, attachments: 0, warnings: [], refused: [] };

/** Whatever could be a save in progress, of a note or of the rules, is believed only if a later look agrees. */
async function settle(pass: Pass, vault: Vault, notes: VaultNote[], view: FolderView): Promise<Survey | Unavailable> {
  const { db, folder, force, settleMs = SETTLE_MS } = pass.options;
  const refused = force ? new Map() : await refusedDocuments(db, vault);
  const seen = { doubts: new Set<number>(), rulesHash: vault.rulesHash ?? view.rules.hash };
  for (let latest: FolderView | Unavailable = view; ; latest = await viewFolder(folder)) {
    if ('fault' in latest) return latest;
    const survey = await surveyFolder(folder, latest, notes, { refused, readsAll: vault.imported });
    const doubts = doubtsOf(survey);
    // Files that are coming back one by one are waited for, too.
    const steady = doubts.size === 0 || isDeepStrictEqual(doubts, seen.doubts);
    if (steady && latest.rules.hash === seen.rulesHash) return survey;
    Object.assign(seen, { doubts, rulesHash: latest.rules.hash });
    await sleep(settleMs, undefined, { signal: pass.signal });
  }
}

function judge({ options, watched }: Pass, vault: Vault, notes: VaultNote[], survey: Survey): Verdict {
  if (options.force) return 'ordinary';
  return judgeChanges({
    known: Math.min(notes.length - survey.backups.length, vault.notesWhenHeld ?? notes.length),
    recognised: survey.recognised,
    lost: survey.lost.length,
    excluded: survey.excluded.length,
    strangers: survey.strangers,
    replaced: vault.identity !== null && vault.identity !== survey.view.identity,
    witnessed: watched === true && vault.held === null,
  });
}

async function apply(
  pass: Pass,
  vault: Vault,
  notes: VaultNote[],
  survey: Survey,
  counts: Counts,
  hold: string | null,
) {
  const { options, signal } = pass;
  const { identity, rules, listing } = survey.view;
  const complete = rules.broken.length === 0;
  const heldWhole = complete ? hold : brokenRulesHold(options.folder, rules.broken);
  const heldFolders = options.force ? {} : lostFolders(notes, survey.lost, listing.emptyFolders, vault.heldFolders);
  const held = heldWhole ?? lostFoldersHold(options.folder, heldFolders);
  const isSpared = ({ key }: VaultNote) => foldersOf(key).some((folder) => folder in heldFolders);
  const gone = heldWhole ? [] : [...survey.lost.filter((note) => !isSpared(note)), ...survey.excluded];
  const doomed = [...gone, ...survey.backups];

  const lists = [await withinFolder(options.folder, vault.indexOnly), rules.indexOnly];
  // The rule files may have gone with the notes. And what a rule leaves out is not for a model while it waits.
  const alsoPrivate = heldWhole ? [...notes.filter((note) => note.indexOnly), ...survey.excluded] : [];
  const { protectionOf, warnings } = await planProtection(options.db, { vault, notes, survey, lists, alsoPrivate });
  const target: Target = { options, vault, counts, protectionOf, signal };

  const copied = !vault.imported && copySpan([...listing.notes.values()].map((file) => file.modifiedAt));
  if (copied) await changeVault(options.db, vault, (tx) => setCopySpan(tx, vault, copied));

  const remove = (indexOnly: boolean) =>
    inBatches(
      target,
      doomed.filter((note) => note.indexOnly === indexOnly),
      deleteNotes,
      (count) => {
        counts.deleted += count;
      },
    );
  await remove(false);
  // Before the notes, so that no link to an attachment is ever taken for broken.
  const attachments = await writeAttachments(target, listing, { add: complete, delete: !held });
  const addedBefore = counts.added;
  const candidates = survey.candidates.filter(({ key, note }) => complete || note?.key === key);
  const written = await writeFiles(target, candidates);
  // Last, so that a pass that is killed finds them again, and can still tell which new files they became.
  await remove(true);

  const deleted = new Set(doomed);
  const unread = notes.filter((note) => !written.current.has(note.id) && !deleted.has(note));
  const reprotected = unread.flatMap((note) => {
    const { indexOnly, protectedAs } = protectionOf(note.key);
    const wanted = { ...note, indexOnly: indexOnly || note.statedIndexOnly, protectedAs };
    return wanted.indexOnly === note.indexOnly && protectedAs === note.protectedAs ? [] : wanted;
  });
  await inBatches(target, reprotected, setProtection, (count) => {
    counts.changed += count;
  });

  const problems = [
    rules.broken,
    rules.warnings,
    listing.problems,
    survey.refusals,
    written.problems,
    unread.flatMap(warningsOf),
    warnings,
  ].flat();
  // Most patterns are there for these notes, so trying them first ends the search early.
  const likely = notes.filter((note) => note.indexOnly && (listing.notes.has(note.key) || isSpared(note)));
  const unmatched = await unmatchedPatterns(
    options.folder,
    lists.flat(),
    listing,
    likely.map(({ key }) => key),
  );
  const onRecord = await recordScan(options.db, vault, {
    held,
    notesWhenHeld: held ? (vault.notesWhenHeld ?? notes.length) : null,
    // A folder under suspicion does not become the one that later passes trust.
    read: {
      identity: (hold && vault.identity) || identity,
      rulesHash: rules.hash,
      complete,
      problems,
      heldFolders,
      unmatched,
    },
  });
  pass.voice.problems(problems, onRecord);
  pass.voice.unmatched(unmatched);
  const listOf = (refused: boolean) =>
    problems.filter((problem) => problem.refused === refused).map(({ path, message }) => ({ path, message }));
  return {
    first: complete && !vault.imported,
    notes: notes.length - doomed.length + counts.added - addedBefore,
    ...counts,
    attachments,
    warnings: listOf(false),
    refused: listOf(true),
    held,
  };
}

async function attempt(pass: Pass, counts: Counts): Promise<PassResult> {
  const { options } = pass;
  const { db, user, folder } = options;
  // The vault's version is read before the folder, so a plan never rests on a view older than another pass's writes.
  const vaults = await vaultsOf(db, user);
  const vault = vaults.find((candidate) => candidate.folder === folder);
  if (options.rememberedOnly && !vault?.watched) return { report: { ...NOTHING, ...counts, held: null } };
  const view = await viewFolder(folder, pass.since);
  const patterns = await checkPatterns(options, view, vault ? [vault] : vaults);
  if (!vault) {
    if ('fault' in view) throw new Problem('usage', `${folder} ${view.fault}. Give the path of a folder of notes.`);
    const held = await claimFolder(options, view, vaults);
    if (held) return { report: { ...NOTHING, ...counts, held }, view };
    return attempt({ ...pass, since: { view, touched: [] } }, counts);
  }

  if (patterns) await rememberPatterns(options, vault, patterns);
  if (options.remember) await rememberVault(db, vault);
  const notes = await notesOf(db, vault);
  const leaveAlone = async (held: string | null): Promise<VaultReport> => {
    await recordScan(db, vault, { held, notesWhenHeld: vault.notesWhenHeld });
    return { ...NOTHING, ...counts, notes: notes.length, attachments: (await attachmentsOf(db, vault)).size, held };
  };
  const survey = 'fault' in view ? view : await settle(pass, vault, notes, view);
  if ('fault' in survey) return { report: await leaveAlone(unavailableHold(folder, survey.fault)) };

  const verdict = judge(pass, vault, notes, survey);
  const hold = verdictHold(folder, verdict, survey.lost.length);
  const foreign = verdict === 'empty' || verdict === 'other_folder' || verdict === 'all_excluded';
  const report = foreign ? await leaveAlone(hold) : await apply(pass, vault, notes, survey, counts, hold);
  return { report, view: survey.view };
}

/** Makes the vault's notes agree with its folder. Each batch stands alone, so a pass may be killed at any point. */
export async function runPass(pass: Pass): Promise<PassResult> {
  const counts = { added: 0, changed: 0, moved: 0, deleted: 0 };
  for (let { since } = pass; ; since = undefined) {
    try {
      const result = await attempt({ ...pass, since }, counts);
      pass.voice.hold(result.report.held);
      return result;
    } catch (error) {
      if (!(error instanceof Overtaken) && !isContention(error)) throw error;
      await sleep(REPLAN_PAUSE_MS, undefined, { signal: pass.signal });
    }
  }
}
