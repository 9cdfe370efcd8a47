import type { Feature } from '../feature.ts';
import { tableBackfill } from './job.ts';
import { documentRoutes } from './routes.ts';

export { createExtractor, type Extract } from './extractor.ts';
export { escapeInline, escapeText } from './formats/escape.ts';
export { htmlToMarkdown } from './formats/html.ts';
export { EXTRACTOR, type Format, formatOf, MAX_DOCUMENT_BYTES } from './formats.ts';
export { inMegabytes, Refusal } from './refusal.ts';
export { dropOriginals, type Original, saveOriginal } from './store.ts';

export default {
  jobs: [tableBackfill],
  routes: [documentRoutes],
} satisfies Feature;
