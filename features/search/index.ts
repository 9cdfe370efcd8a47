import type { Feature } from '../feature.ts';
import { searchCommand } from './cli.ts';
import { embeddingBackfill } from './embedding-backfill-job.ts';
import { messageIndex } from './messages/job.ts';
import { searchRoutes } from './routes.ts';
import { searchIndex } from './search-index-job.ts';

export { messageIndex } from './messages/job.ts';
export { searchMessages, searchNotesAndMessages } from './messages/operations.ts';
export { type FoundMessage, recalledMessage } from './messages/shape.ts';
export { filterOf, MAX_QUERY_CHARACTERS, type SearchQuery, type SearchResult, searchNotes } from './operations.ts';
export { readQuestion, type WeighedQuestion, weighQuestion } from './questions.ts';
export { type Filter, foldable, passes } from './results-store.ts';
export { searchIndex } from './search-index-job.ts';
export { termOf } from './search-terms.ts';
export { memory, memoryFilter, next, notice, paging } from './tool-shapes.ts';

export default {
  jobs: [searchIndex, embeddingBackfill, messageIndex],
  routes: [searchRoutes],
  commands: [searchCommand],
} satisfies Feature;
