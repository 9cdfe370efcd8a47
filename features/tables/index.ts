import type { Feature } from '../feature.ts';
import { followCommand, unfollowCommand } from './cli.ts';
import { tableSync } from './job.ts';

export { describeTable } from './cli.ts';
export { listTables, type TableStatus } from './operations.ts';

export default { jobs: [tableSync], commands: [followCommand, unfollowCommand] } satisfies Feature;
