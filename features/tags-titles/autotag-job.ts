import { defineJob } from '../../activities/job.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { touchNote } from '../../platform/db/notes.ts';
import { hasProse, phraseFinder } from '../../platform/text/words.ts';
import {
  forgetAsking,
  holdTags,
  notesToAskAbout,
  notesToRead,
  replaceAutoTags,
  sortingTags,
  tagsAround,
  wasAskedAbout,
} from './auto-tags-store.ts';
import { autotagPrompt } from './autotag-prompt.ts';
import { type Opening, readOpening } from './openings-store.ts';
import { restOf } from './quiet-period.ts';
import { chooseTags, type TagsAround } from './tag-choice.ts';
import { titleFrom } from './titles.ts';
import { marksStatus, type Readable, topicsOf } from './topics.ts';

const JOB = 'autotag';

const readable = ({ key, ownTitle, heading, text }: Opening): Readable => ({
  title: ownTitle ?? titleFrom({ key, heading })?.title ?? null,
  text,
});

async function retag(tx: Queryable, user: string, noteId: number, choose: (around: TagsAround) => string[]) {
  await holdTags(tx, user);
  const chosen = choose(await tagsAround(tx, user, noteId));
  const sorting = await sortingTags(tx, user, chosen);
  const tags = chosen.filter((tag) => !sorting.includes(tag));
  const changed = await replaceAutoTags(tx, user, noteId, tags);
  if (changed) await touchNote(tx, noteId);
  return changed;
}

/** An edit keeps the tags that the note still mentions, so that it seldom needs the model again. */
async function tagByOwnWords(tx: Queryable, noteId: number): Promise<boolean> {
  const opening = await readOpening(tx, noteId);
  if (await wasAskedAbout(tx, JOB, noteId)) {
    return retag(tx, opening.user, noteId, ({ auto }) => auto.filter((tag) => !marksStatus(tag)));
  }
  await forgetAsking(tx, JOB, noteId);
  const note = readable(opening);
  const inNote = phraseFinder(`${note.title ?? ''}\n${note.text}`);
  return retag(tx, opening.user, noteId, (around) =>
    note.text
      ? chooseTags([...topicsOf(note, around.existing.filter(inNote)), ...around.auto.filter(inNote)], around)
      : [],
  );
}

export const autotag = defineJob({
  name: JOB,
  summary: 'Gives each note up to 5 tags for what it is about: from its own words, else from the model.',
  triggers: { write: true },
  followsNotes: true,

  steps: [
    {
      name: 'read',
      executor: 'sql',
      due: (scope) => notesToRead(JOB, restOf(scope)),
      run: ({ id }, { commit }) => commit(async (tx) => ({ processed: Number(await tagByOwnWords(tx, Number(id))) })),
    },
    {
      name: 'tag',
      executor: 'model',
      prompts: [autotagPrompt],
      due: () => notesToAskAbout(JOB),

      async run({ id }, { db, ask, commit }) {
        const noteId = Number(id);
        const opening = await readOpening(db, noteId);
        const keywords = hasProse(opening.text) ? await ask(autotagPrompt, readable(opening)) : [];
        await commit(async (tx) => {
          await retag(tx, opening.user, noteId, (around) => chooseTags(keywords, around));
        });
      },
    },
  ],
});
