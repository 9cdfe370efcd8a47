import type { Services } from '../../activities/services.ts';
import { latestRunOf } from '../../activities/store/runs.ts';
import { backlogOf } from '../../activities/worklist.ts';
import { extractorOf, graphEvolve, readGraph } from '../../features/graph/index.ts';
import { type Loop, startLoop } from '../../platform/loop.ts';
import { progress } from '../../platform/system/progress.ts';
import { count, say } from '../../platform/system/terminal.ts';
import { userWorkflowId } from '../../workflows/contract.ts';
import { SECOND } from '../../workflows/rules/duration.ts';

const LOOK_EVERY_MS = 2 * SECOND;

export interface GraphSize {
  notes: number;
  nodes: number;
  edges: number;
}

export async function graphSize(services: Services, user: string): Promise<GraphSize> {
  const { nodes, edges } = await readGraph(services, user);
  return { notes: nodes.filter((node) => node.kind === 'note').length, nodes: nodes.length, edges: edges.length };
}

export const describeSize = ({ notes, nodes, edges }: GraphSize) =>
  `${count(notes, 'note')}, ${count(nodes, 'node')} and ${count(edges, 'edge')}`;

/** Shows the progress of a user's builds and, with `announce`, the graph that each one leaves. */
export function followBuilds(services: Services, user: string, { announce }: { announce: boolean }): Loop {
  const show = progress('The model is reading', 'passages');
  let [seen, said] = [0, ''];
  return startLoop(services.log, 'progress display', async () => {
    const startedAt = performance.now();
    const run = await latestRunOf(services.db, userWorkflowId(graphEvolve.name, user));
    if (run?.processed && !run.finished_at) {
      const { items } = await backlogOf(services, graphEvolve, [extractorOf(services.settings)], run);
      show(run.processed, run.processed + items);
    } else if (run?.finished_at && announce && run.id !== seen) {
      const line =
        run.outcome === 'failed'
          ? `The build failed, and will be tried again. ${run.reason}`
          : `The graph of ${user} has ${describeSize(await graphSize(services, user))}.`;
      if (line !== said) say(line);
      [seen, said] = [run.id, line];
    }
    // Counting a large backlog must not take time from the build.
    return Math.max(LOOK_EVERY_MS, 50 * (performance.now() - startedAt));
  });
}
