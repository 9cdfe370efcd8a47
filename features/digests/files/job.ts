import { join } from 'node:path';
import { defineJob } from '../../../activities/job.ts';
import type { Queryable } from '../../../platform/db/database.ts';
import type { Counts } from '../../../workflows/rules/run.ts';
import { textOf } from '../store.ts';
import { digestFileName, digestFileText } from './file.ts';
import {
  DIGEST_FILES_JOB,
  FILES_TO_REMOVE,
  FILES_TO_WRITE,
  findOwedFile,
  findWithdrawnFile,
  forgetFile,
  holdFolder,
  type OwedFile,
  recordFile,
  recordIntent,
} from './files-store.ts';
import { hashOf, ownerOf, placeFile, removeFile } from './folder.ts';

const contentOf = (file: OwedFile) => digestFileText(file, textOf(file));

async function write(tx: Queryable, file: OwedFile): Promise<Counts | undefined> {
  const { folder, hashes } = file;
  const [name, text] = [digestFileName(file), contentOf(file)];
  // The digest has changed since its text was recorded, and that change brings another run.
  if (!hashes.includes(hashOf(text))) return undefined;
  const deleted = file.placed && (await ownerOf(folder, name, hashes)) === 'nobody';
  const written = !deleted && (await placeFile(folder, name, text, hashes));
  await recordFile(tx, file, written ? [hashOf(text)] : hashes);
  return written ? { files_written: 1 } : { files_left_alone: 1 };
}

export const digestFiles = defineJob({
  name: DIGEST_FILES_JOB,
  summary: "Writes digests as Markdown to a user's digest folder, and removes those that are withdrawn.",
  triggers: { write: true },

  steps: [
    {
      name: 'remove',
      executor: 'sql',
      ignoresSwitch: true,
      due: () => FILES_TO_REMOVE,
      run: ({ user, id }, { commit }) =>
        commit(async (tx): Promise<Counts | undefined> => {
          await holdFolder(tx, user);
          const file = await findWithdrawnFile(tx, user, id);
          if (!file) return undefined;
          const removed = await removeFile(file.folder, digestFileName(file), file.hashes);
          await forgetFile(tx, file);
          return removed ? { files_removed: 1 } : { files_left_alone: 1 };
        }),
      async preview({ user, id }, { db }) {
        const file = await findWithdrawnFile(db, user, id);
        if (!file) return [];
        const owner = await ownerOf(file.folder, digestFileName(file), file.hashes).catch(() => 'unknown');
        return owner === 'nightloom' ? [`Remove ${join(file.folder, digestFileName(file))}.`] : [];
      },
    },
    {
      name: 'write',
      executor: 'sql',
      due: () => FILES_TO_WRITE,
      async run({ user, id }, { services, commit }) {
        await services.db.transaction(async (tx) => {
          await holdFolder(tx, user);
          const file = await findOwedFile(tx, id);
          if (file) await recordIntent(tx, file, hashOf(contentOf(file)));
        });
        await commit(async (tx) => {
          await holdFolder(tx, user);
          const file = await findOwedFile(tx, id);
          return file && write(tx, file);
        });
      },
    },
  ],
});
