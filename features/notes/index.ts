import type { Feature } from '../feature.ts';
import { changeRoutes } from './changes-routes.ts';
import { noteRoutes } from './routes.ts';

export { holdFeed, KEPT_DAYS } from './changes-store.ts';
export { metadata, shownMetadata } from './metadata.ts';
export { getNote, holdOwnNotes, isDeletable, noSuchNote, putNotes, showNote } from './operations.ts';
export { importance } from './routes.ts';

export default {
  routes: [noteRoutes, changeRoutes],
} satisfies Feature;
