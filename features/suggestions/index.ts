import type { Feature } from '../feature.ts';
import { suggestionsCommand } from './cli.ts';
import { linkSuggestions } from './job.ts';
import { suggestionRoutes } from './routes.ts';
import { suggestLinks } from './tools.ts';

export default {
  jobs: [linkSuggestions],
  routes: [suggestionRoutes],
  tools: { links: [suggestLinks] },
  commands: [suggestionsCommand],
} satisfies Feature;
