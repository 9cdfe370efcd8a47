import { condition, continueAsNew, setHandler } from '@temporalio/workflow';
import { activitiesOf } from './activity-proxy.ts';
import { type Keyed, recheck } from './contract.ts';
import { historyIsLong } from './history.ts';
import type { RenewalActivities, RenewalOutcome } from './renewal-contract.ts';

/**
 * Sees one period of one subscription through to its payment or its expiry. All that it knows is in Postgres, so one
 * that is started again under the same key goes on where the last one stopped.
 */
export async function renewal({ job, key }: Keyed): Promise<RenewalOutcome> {
  const { advance, charge } = activitiesOf<RenewalActivities>(job);
  let rechecked = false;
  setHandler(recheck, () => {
    rechecked = true;
  });

  while (!historyIsLong()) {
    rechecked = false;
    const turn = await advance({ key });
    if ('charge' in turn) await charge({ key });
    else if ('waitMs' in turn) await condition(() => rechecked, turn.waitMs);
    else if (!rechecked) return turn;
  }
  return continueAsNew<typeof renewal>({ job, key });
}
