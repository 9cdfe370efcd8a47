import type { Feature } from '../feature.ts';
import { exportCommand } from './export-cli.ts';
import { restoreCommand } from './restore-cli.ts';

export { quoted, readTables } from './store/schema.ts';

export default {
  commands: [exportCommand, restoreCommand],
} satisfies Feature;
