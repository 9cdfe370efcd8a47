import type { Feature } from '../feature.ts';
import { graphCommand } from './cli.ts';
import { evolveRoutes } from './evolve-routes.ts';
import { graphEvolve } from './job.ts';
import { graphRoutes } from './routes.ts';
import { surroundingRoutes } from './surroundings-routes.ts';
import { graphTools } from './tools.ts';

export { centreOn } from './around-store.ts';
export { evolveStatus } from './evolve.ts';
export { extractorOf, graphRecipe } from './extraction/step.ts';
export { pruneExtractions } from './extraction/store.ts';
export { GRAPHIFY_PACKAGE, GRAPHIFY_VERSION } from './graphify/fragments.ts';
export { removeAbandonedCopies, withPrivateCopy } from './graphify/private-copy.ts';
export { graphifyVersion, runGraphify } from './graphify/program.ts';
export { type Correction, grouped } from './identity/resolution.ts';
export { resolveEntities } from './identity/resolution-store.ts';
export { type Entity, entitiesNamed, readDoubts, readEntities, shownMentions } from './identity/store.ts';
export { graphEvolve } from './job.ts';
export { isEnglishWord } from './names/english-words.ts';
export { isEntityName } from './names/entity-names.ts';
export { isTerm, seenText } from './names/marked.ts';
export { mentionFinder } from './names/mentions.ts';
export { mentionsIn } from './names/names.ts';
export { quoter, sentencesOf } from './names/quotes.ts';
export { readAround, readGraph } from './operations.ts';
export { chosenGraphModel, type GraphRecipe, usersToBuild } from './states-store.ts';

export default {
  jobs: [graphEvolve],
  routes: [surroundingRoutes, graphRoutes, evolveRoutes],
  tools: { graph: graphTools },
  commands: [graphCommand],
} satisfies Feature;
