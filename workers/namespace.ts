import { NamespaceNotFoundError } from '@temporalio/common';
import type { Queryable } from '../platform/db/database.ts';
import { databaseId } from '../platform/db/system-configs.ts';
import { Problem } from '../platform/problem.ts';
import { CLAIM_WORKFLOW_ID, WORKFLOW_QUEUE } from '../workflows/contract.ts';
import type { Temporal } from './temporal-client.ts';

/**
 * Two databases in one namespace would take each other's tasks, so the first one to come keeps it. Gives the
 * id of the claim's run, which is another once the namespace has lost its data.
 */
export async function claimNamespace(
  { call, target: { address, namespace, key } }: Temporal,
  db: Queryable,
): Promise<string> {
  const database = await databaseId(db);
  const { memo, runId } = await call(async ({ workflow }) => {
    const claim = await workflow.start('claim', {
      workflowId: CLAIM_WORKFLOW_ID,
      workflowIdConflictPolicy: 'USE_EXISTING',
      taskQueue: WORKFLOW_QUEUE,
      memo: { database, ...(key && { sealed: true }) },
    });
    return claim.describe();
  }).catch((cause) => {
    if (!(cause instanceof NamespaceNotFoundError)) throw cause;
    const create = `temporal operator namespace create --address ${address} --namespace ${namespace}`;
    throw new Problem('usage', `Temporal has no namespace "${namespace}". Set TEMPORAL_NAMESPACE, or run: ${create}`, {
      cause,
    });
  });
  if (memo?.sealed && !key) {
    throw new Problem(
      'usage',
      `The Temporal at ${address} is the embedded one of a Nightloom home, and only that home has its key. Set ` +
        'NIGHTLOOM_HOME to that home, or TEMPORAL_ADDRESS to a Temporal of your own.',
    );
  }
  if (memo?.database === database) return runId;
  throw new Problem(
    'usage',
    `The Temporal namespace "${namespace}" belongs to another Nightloom database. Check DATABASE_URL, or set ` +
      'TEMPORAL_NAMESPACE to one of its own. If the other database is gone for good, free the namespace with: ' +
      `temporal workflow terminate --address ${address} --namespace ${namespace} --query 'TaskQueue="${WORKFLOW_QUEUE}" AND ExecutionStatus="Running"'`,
  );
}
