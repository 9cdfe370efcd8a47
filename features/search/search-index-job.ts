import { defineJob } from '../../activities/job.ts';
import { hasMarker } from '../../activities/store/markers.ts';
import { embeddingMarker, embeddingSteps, markerOf } from './embedding-step.ts';
import { readTerms } from './keyword-index.ts';
import { TERMS_VERSION } from './search-terms.ts';
import { pagesToIndex, saveTerms } from './terms-store.ts';
import { notOfModel, noVector } from './vectors-store.ts';

export const searchIndex = defineJob({
  name: 'search-index',
  summary: 'Indexes changed notes by keyword, and embeds their changed chunks for search by meaning.',
  triggers: { write: true },
  embeds: true,
  async followsNotes({ db, settings }) {
    const marker = await embeddingMarker(settings, db);
    return [TERMS_VERSION, marker, await hasMarker(db, marker), settings.encoders].join(' ');
  },

  steps: [
    {
      name: 'keywords',
      executor: 'sql',
      byNote: true,
      due: pagesToIndex,

      async run({ user, id }, { services, signal, commit }) {
        const notes = await readTerms(services, user ?? '', Number(id), signal);
        await commit(async (tx) => ({ notes: await saveTerms(tx, notes) }));
      },
    },
    // Another model's vectors are the backfill's, but for those that turn up after it has ended, as by a restore.
    ...embeddingSteps(async (model, { db }) =>
      (await hasMarker(db, markerOf(model))) ? notOfModel(model) : noVector(),
    ),
  ],
});
