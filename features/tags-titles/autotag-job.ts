import { defineJob } from '../../activities/job.ts';
import { ofOwedNotes } from '../../activities/store/items.ts';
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

async function withoutSorting(db: Queryable, user: string, tags: string[]): Promise<string[]> {
  const sorting = await sortingTags(db, user, tags);
  return tags.filter((tag) => !sorting.includes(tag));
}

/** An edit keeps the tags that the note still mentions, so that it seldom needs the model again. */
function ownTopics(note: Readable, { existing, auto }: TagsAround): string[] {
  const inNote = phraseFinder(`${note.title ?? ''}\n${note.text}`);
  return note.text ? [...topicsOf(note, existing.filter(inNote)), ...auto.filter(inNote)] : [];
}

async function retag(tx: Queryable, user: string, noteId: number, choose: (around: TagsAround) => string[]) {
  await holdTags(tx, user);
  const tags = await withoutSorting(tx, user, choose(await tagsAround(tx, user, noteId)));
  const changed = await replaceAutoTags(tx, user, noteId, tags);
  if (changed) await touchNote(tx, noteId);
  return changed;
}

async function tagByOwnWords(tx: Queryable, noteId: number): Promise<boolean> {
  const opening = await readOpening(tx, noteId);
  if (await wasAskedAbout(tx, JOB, noteId)) {
    return retag(tx, opening.user, noteId, ({ auto }) => auto.filter((tag) => !marksStatus(tag)));
  }
  await forgetAsking(tx, JOB, noteId);
  return retag(tx, opening.user, noteId, (around) => chooseTags(ownTopics(readable(opening), around), around));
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
      byNote: true,
      due: (scope) => ofOwedNotes(notesToRead(JOB, restOf(scope)), scope),
      run: ({ id }, { commit }) => commit(async (tx) => ({ processed: Number(await tagByOwnWords(tx, Number(id))) })),
    },
    {
      name: 'tag',
      executor: 'model',
      prompts: [autotagPrompt],
      byNote: true,
      due: (scope) => ofOwedNotes(notesToAskAbout(JOB, restOf(scope), scope.run?.started_at ?? null), scope),

      async run({ id }, { db, ask, commit }) {
        const noteId = Number(id);
        const opening = await readOpening(db, noteId);
        const around = await tagsAround(db, opening.user, noteId);
        const own = ownTopics(readable(opening), around);
        // A topic counts even when a person has taken its tag off, or their undo would bring the model's tags instead.
        const topics = await withoutSorting(db, opening.user, chooseTags(own, { ...around, removed: [] }));
        const keywords =
          topics.length > 0 || !hasProse(opening.text) ? own : await ask(autotagPrompt, readable(opening));
        await commit(async (tx) => {
          await retag(tx, opening.user, noteId, (around) => chooseTags(keywords, around));
        });
      },
    },
  ],
});
