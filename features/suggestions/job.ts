import { setImmediate as breathe } from 'node:timers/promises';
import { defineJob } from '../../activities/job.ts';
import { preferIndexes } from '../../platform/db/database.ts';
import { dropOvertakenEdits } from './edits-store.ts';
import { type IndexedNote, linkIndexOf, pagesToName, readChanged, saveIndexed } from './index-store.ts';
import { namesOf } from './names.ts';
import { indexEntry, suggest } from './ranking.ts';
import { readNote } from './reading.ts';
import { pagesToSuggest, readQueued, saveSuggestions } from './store.ts';

export const linkSuggestions = defineJob({
  name: 'link-suggestions',
  summary:
    'Finds names that stand in a note without their link, unlinked notes on one subject, and what broken links meant.',
  triggers: { write: true },

  steps: [
    {
      name: 'index',
      executor: 'sql',
      due: pagesToName,

      async run({ user, id }, { db, commit }) {
        const notes: IndexedNote[] = [];
        for (const note of await readChanged(db, user ?? '', Number(id))) {
          const { key, body } = note;
          notes.push({
            ...note,
            ...indexEntry(readNote({ key, body: body ?? '' })),
            names: body === null ? [] : namesOf(note),
          });
          await breathe();
        }
        await commit(async (tx) => {
          await dropOvertakenEdits(
            tx,
            notes.map((note) => note.id),
          );
          return { indexed: await saveIndexed(tx, user ?? '', notes) };
        });
      },
    },
    {
      name: 'suggest',
      executor: 'sql',
      due: pagesToSuggest,

      async run({ user, id }, { services, commit }) {
        const notes = await services.db.snapshot(async (tx) => {
          await preferIndexes(tx);
          const index = linkIndexOf(tx, user ?? '');
          const done = [];
          for (const note of await readQueued(tx, user ?? '', Number(id))) {
            done.push({ ...note, found: await suggest(note, index) });
          }
          return done;
        });
        await commit(async (tx) => {
          await saveSuggestions(tx, user ?? '', notes);
          return { notes: notes.length, suggested: notes.flatMap(({ found }) => found).length };
        });
      },
    },
  ],
});
