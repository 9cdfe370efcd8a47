import type { Feature } from '../feature.ts';
import { digestsCommand } from './cli.ts';
import { dailyReview } from './daily-review-job.ts';
import { digestFiles } from './files/job.ts';
import { digestRoutes } from './routes.ts';
import { dailySummary, monthlySummary, weeklySummary } from './summaries-job.ts';
import { weeklyReview } from './weekly-review-job.ts';

export {
  type DigestKind,
  type Findings,
  READING_BYTES,
  type Reading,
  SOURCE_OVERHEAD_BYTES,
  type Source,
  type Statement,
} from './digest.ts';
export { literal, oneLine } from './digest-text.ts';
export { digestFileName } from './files/file.ts';
export { holdFolder, listFiles } from './files/files-store.ts';
export { canonicalPath, removeFile } from './files/folder.ts';
export { activeFolder, setFolder } from './files/folders-store.ts';
export { listDigests } from './operations.ts';
export { PERIOD_NAMES, periodNamed } from './period-names.ts';
export { activePeriods } from './periods-store.ts';
export { digestPrompt, points, topics } from './reading/digest-prompt.ts';
export { isRefusedAgain, readOrQuote } from './reading/read-or-quote.ts';
export { planReadings } from './reading/readings.ts';
export { digestKind } from './routes.ts';

export default {
  jobs: [dailyReview, weeklyReview, dailySummary, weeklySummary, monthlySummary, digestFiles],
  routes: [digestRoutes],
  commands: [digestsCommand],
} satisfies Feature;
