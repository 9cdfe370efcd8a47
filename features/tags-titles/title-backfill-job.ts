import { defineJob } from '../../activities/job.ts';
import { ofOwedNotes } from '../../activities/store/items.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { touchNote } from '../../platform/db/notes.ts';
import { hasProse } from '../../platform/text/words.ts';
import { readOpening } from './openings-store.ts';
import { restOf } from './quiet-period.ts';
import { titlePrompt } from './title-prompt.ts';
import { titleFrom } from './titles.ts';
import { namesAreRead, notesToTitle, notesWithUnreadNames, saveFoundTitle, saveModelTitle } from './titles-store.ts';

async function readNames(tx: Queryable, noteId: number): Promise<void> {
  const note = await readOpening(tx, noteId);
  if (await saveFoundTitle(tx, noteId, note, titleFrom(note))) await touchNote(tx, noteId);
}

/** A note with a person's title is never due, so `commit` drops a result that such a title has overtaken. */
export const titleBackfill = defineJob({
  name: 'title-backfill',
  summary: 'Gives a title to each note that has none: its heading, else a telling file name, else one from the model.',
  triggers: { write: true, startup: 1.5 },
  followsNotes: true,

  steps: [
    {
      name: 'parse',
      executor: 'sql',
      byNote: true,
      due: (scope) => ofOwedNotes(notesWithUnreadNames(), scope),
      run: ({ id }, { commit }) => commit((tx) => readNames(tx, Number(id))),
    },
    {
      name: 'ask',
      executor: 'model',
      prompts: [titlePrompt],
      byNote: true,
      due: (scope) => ofOwedNotes(notesToTitle(restOf(scope), scope.run?.started_at ?? null), scope),

      async run({ id }, { db, ask, commit }) {
        const noteId = Number(id);
        if (!(await namesAreRead(db, noteId))) return commit((tx) => readNames(tx, noteId));
        const note = await readOpening(db, noteId);
        const title = hasProse(note.text) ? await ask(titlePrompt, note.text) : null;
        return commit(async (tx) => {
          if (await saveModelTitle(tx, noteId, note, title)) await touchNote(tx, noteId);
        });
      },
    },
  ],
});
