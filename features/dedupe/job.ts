import { defineJob, type Scope } from '../../activities/job.ts';
import { latestDue, momentOn, periodBefore, usableZone } from '../../platform/time/periods.ts';
import { comparableText, scopeOf } from './comparable-text.ts';
import { settleMarks, USERS_TO_MERGE, USERS_TO_PREVIEW } from './marks-store.ts';
import { addPairs, candidatesFor, notesToNominate, pairsToJudge, readPair, recordVerdict } from './pairs-store.ts';
import { previewMarks, previewPair } from './preview.ts';
import { dedupePrompt } from './prompt.ts';
import { readingOf } from './reading.ts';
import { nomineesOf } from './sameness.ts';
import { addText, type Cutoff, forgetText, notesToRead, readWritten, zonesInUse } from './texts-store.ts';

/** The last time that each zone's clock showed the dedupe time. */
async function cutoffsOf({ db, settings, user }: Scope): Promise<Cutoff[]> {
  const [time, now] = [settings.times.dedupe, new Date()];
  return (await zonesInUse(db, user)).map((given) => {
    const zone = usableZone(given || null, settings.timezone);
    const dayAfter = periodBefore('day', latestDue('day', time, now, zone), -1);
    return { zone: given, at: momentOn(dayAfter.firstDay, time, zone) };
  });
}

/** It counts against no item, since the item is no longer due at that input. */
const changed = () => new Error('The note changed as it was being read.');

export const dedupe = defineJob({
  name: 'dedupe',
  summary: 'Marks a note that says what an older one says as its duplicate, and deletes nothing.',
  lane: 'summaries',
  triggers: { at: (settings) => settings.times.dedupe, every: 'sweep', startup: true },
  followsNotes: true,

  steps: [
    {
      name: 'index',
      executor: 'sql',
      readsParses: true,
      due: async (scope) => notesToRead(scope.explicit ? null : await cutoffsOf(scope)),
      run: ({ id }, { commit }) =>
        commit(async (tx) => {
          const [note] = await readWritten(tx, [Number(id)]);
          await forgetText(tx, Number(id));
          if (note) await addText(tx, note, readingOf(note));
        }),
    },
    {
      name: 'merge',
      executor: 'sql',
      // In a dry run the step before has stored nothing, so the users that it would have made due are added.
      due: ({ explicit, run }) => (explicit && !run ? USERS_TO_PREVIEW : USERS_TO_MERGE),
      run: ({ id: user }, { commit }) => commit((tx) => settleMarks(tx, user)),
      preview: ({ id: user }, { db }) => previewMarks(db, user),
    },
    {
      name: 'nominate',
      executor: 'sql',
      readsParses: true,
      due: ({ run }) => notesToNominate(run?.started_at),
      async run({ id }, { db, commit }) {
        const noteId = Number(id);
        const candidates = await candidatesFor(db, noteId);
        if (candidates.length === 0) return;
        const read = await readWritten(db, [noteId, ...candidates]);
        const notes = read.map((note) => ({ ...note, text: comparableText(note) }));
        const note = notes.find((each) => each.id === noteId);
        if (!note) throw changed();
        const others = notes.filter((each) => each !== note && scopeOf(each) === scopeOf(note));
        const nominees = nomineesOf(note.text, others);
        await commit(async (tx) => ({ nominated: nominees.length > 0 ? await addPairs(tx, note, nominees) : 0 }));
      },
    },
    {
      name: 'judge',
      executor: 'model',
      readsParses: true,
      prompts: [dedupePrompt],
      due: ({ run }) => pairsToJudge(run?.started_at),
      async run({ id, user }, { db, model, ask, commit }) {
        const [older, newer] = await readPair(db, Number(id));
        if (!older || !newer || user === null) throw changed();
        const same = await ask(dedupePrompt, [comparableText(older), comparableText(newer)]);
        await commit(async (tx) => {
          await recordVerdict(tx, Number(id), same, model);
          return same ? settleMarks(tx, user) : undefined;
        });
      },
      preview: ({ id }, { db }) => previewPair(db, Number(id)),
    },
  ],
});
