import { ApplicationFailure, condition, setHandler, workflowInfo } from '@temporalio/workflow';
import { activitiesOf } from './activity-proxy.ts';
import { runEnded, type SweepActivities } from './contract.ts';
import type { RunResult } from './rules/run.ts';

function scheduledAt(): number {
  const { searchAttributes, startTime } = workflowInfo();
  const [time] = searchAttributes.TemporalScheduledStartTime ?? [];
  return (time instanceof Date ? time : startTime).getTime();
}

/**
 * What a Schedule starts. Its id is no lock, so it hands over to the job's lane and shows how that run ended.
 * The wait is bounded, because a tick that stays open holds back the later ones.
 */
export async function tick(job: string): Promise<RunResult | { outcome: 'skipped' | 'running' }> {
  let result: RunResult | null | undefined;
  setHandler(runEnded, (ended) => {
    result = ended;
  });

  const { handOver } = activitiesOf<SweepActivities>(job);
  const handed = await handOver({ workflowId: workflowInfo().workflowId, scheduledAt: scheduledAt() });
  if (!handed) return { outcome: 'skipped' };

  await condition(() => result !== undefined, handed.waitMs);
  if (result?.outcome === 'failed') {
    throw ApplicationFailure.nonRetryable(`${job} failed. \`nightloom status\` says why.`, 'RunFailed', result);
  }
  return result ?? { outcome: result === null ? 'skipped' : 'running' };
}
