import { defineJob } from '../../activities/job.ts';
import { embeddingMarker, embeddingSteps } from './embedding-step.ts';
import { ofAnotherModel } from './vectors-store.ts';

export const embeddingBackfill = defineJob({
  name: 'embedding-backfill',
  summary: 'Replaces the vectors of an earlier embedding model, while search goes on with both.',
  triggers: { startup: true, every: 'sweep' },
  shape: 'backfill',
  marker: embeddingMarker,
  embeds: true,
  steps: embeddingSteps(ofAnotherModel),
});
