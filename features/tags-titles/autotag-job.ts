import { defineJob } from '../../activities/job.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { touchNote } from '../../platform/db/notes.ts';
import { hasProse } from '../../platform/text/words.ts';
import { holdTags, notesToTag, offerableTags, replaceAutoTags, tagsAround } from './auto-tags-store.ts';
import { autotagPrompt, type NoteToTag } from './autotag-prompt.ts';
import { type Opening, readOpening } from './openings-store.ts';
import { restOf } from './quiet-period.ts';
import { settleTags } from './tag-choice.ts';
import { titleFrom } from './titles.ts';

const JOB = 'autotag';

async function questionOf(db: Queryable, noteId: number, { user, key, ownTitle, text }: Opening): Promise<NoteToTag> {
  const { existing, removed } = await tagsAround(db, user, noteId);
  return {
    // A heading is in the text already.
    title: ownTitle ?? titleFrom({ key, heading: null })?.title ?? null,
    text,
    known: await offerableTags(db, user),
    notNew: [...existing, ...removed],
  };
}

export const autotag = defineJob({
  name: JOB,
  summary: "Gives each note 1 to 5 tags from the model, and reuses the user's own tags where they fit.",
  triggers: { write: true },
  followsNotes: true,

  steps: [
    {
      name: 'tag',
      executor: 'model',
      prompts: [autotagPrompt],
      due: (scope) => notesToTag(JOB, restOf(scope)),

      async run({ id }, { db, ask, commit }) {
        const noteId = Number(id);
        const note = await readOpening(db, noteId);
        const { user, text } = note;
        const chosen = hasProse(text) ? await ask(autotagPrompt, await questionOf(db, noteId, note)) : [];
        await commit(async (tx) => {
          await holdTags(tx, user);
          const tags = settleTags(chosen, await tagsAround(tx, user, noteId));
          if (await replaceAutoTags(tx, user, noteId, tags)) await touchNote(tx, noteId);
        });
      },
    },
  ],
});
