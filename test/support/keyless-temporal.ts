import { Client, Connection } from '@temporalio/client';
import { whenFinished } from './servers.ts';

/** As any account on the machine can connect: without the key. */
export async function keyless(address) {
  const connection = await Connection.connect({ address });
  whenFinished(() => connection.close());
  return new Client({ connection });
}

export async function workflowIds(client) {
  const ids = [];
  for await (const { workflowId } of client.workflow.list()) ids.push(workflowId);
  return ids;
}
