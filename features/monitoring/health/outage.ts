import { DISK_FULL, isConnectionLoss, isPoolExhausted } from '../../../platform/db/database.ts';
import { codeOf, Problem } from '../../../platform/problem.ts';
import { isDiskFull } from '../../../platform/system/disk.ts';
import { diskFull, type HealthProblem } from './problems.ts';

const sentence = ({ what, mend }: HealthProblem) => `${what} ${mend}`;

/** By SQLSTATE: Postgres does answer, and says what it lacks. */
const SHORTAGES: Record<string, string> = {
  [DISK_FULL]: sentence(diskFull(null)),
  '53200': 'Postgres is out of memory. Free some on its machine, and try again.',
  '53300': 'Postgres has no connection to spare. Close some, or raise its max_connections.',
};

/** Why Postgres could not serve, where more is known than that it did not. A full disk often stops it altogether. */
export function outageCause(error: unknown, home?: string): Problem | undefined {
  if (!isConnectionLoss(error)) return undefined;
  const message =
    (home !== undefined && isDiskFull(home) && sentence(diskFull(home))) ||
    (isPoolExhausted(error) && "All of Nightloom's connections to Postgres are busy. Try again in a moment.") ||
    SHORTAGES[codeOf(error) ?? ''];
  return message ? new Problem('unavailable', message, { cause: error }) : undefined;
}
