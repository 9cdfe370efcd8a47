import { graphEvolve } from '../../features/graph/job.ts';
import { sql } from '../../platform/db/database.ts';
import { startNightloom } from './nightloom.ts';
import { until } from './servers.ts';

/** `count` notes of one chunk each, in which `<name>N` uses Loom. */
export const numberedNotes = (name, count) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${name}${n}.md`, `${name}${n} uses Loom.`]));

/** Each edge as `source relation target`, by label. */
export function sentences({ nodes, edges }, origin?): string[] {
  const labels = new Map(nodes.map(({ id, label }) => [id, label]));
  return edges
    .filter((edge) => origin === undefined || edge.origin === origin)
    .map(({ source, relation, target }) => `${labels.get(source)} ${relation} ${labels.get(target)}`)
    .sort();
}

/** A service that runs only the graph, so that every model call is the graph's. */
export async function startGraphs({ env, ...options }: any = {}) {
  // A call that a test holds must not time out.
  const app = await startNightloom({
    jobs: [graphEvolve],
    env: { NIGHTLOOM_MODEL_MIN_TIMEOUT: '10m', ...env },
    ...options,
  });
  const handle = (user, runId?) => app.client.workflow.getHandle(`graph-evolve:${user}`, runId);
  const events = async (user, runId?) => (await handle(user, runId).fetchHistory()).events;
  const evolve = async (user) => (await app.http('GET', `/v1/users/${user}/evolve`)).body;
  const built = (user, builds) =>
    until(`${user} is idle after ${builds} builds`, async () => {
      const status = await evolve(user);
      return status.state === 'idle' && status.builds >= builds && status;
    });
  const graph = async (user) => (await app.http('GET', `/v1/users/${user}/graph`)).body;
  const buildNow = (user) => app.http('POST', `/v1/users/${user}/evolve`);

  return {
    ...app,
    handle,
    events,
    evolve,
    built,
    graph,
    buildNow,
    status: (user) => handle(user).query('status'),
    signals: async (user, name = 'contentChanged', runId?) =>
      (await events(user, runId)).filter(
        (event) => event.workflowExecutionSignaledEventAttributes?.signalName === name,
      ),
    runs: (user) =>
      app.db.rows(sql`SELECT * FROM nightloom.job_runs WHERE workflow_id = ${`graph-evolve:${user}`} ORDER BY id`),
    choose: (user, auto_evolve) => app.http('PUT', `/v1/users/${user}`, { settings: { graphify: { auto_evolve } } }),
    callsWith: (text) => app.ollama.calls.filter(({ prompt }) => prompt.includes(text)),

    /** Writes the notes, asks for a build, and gives the graph once that build has finished. */
    async build(user, notes = {}) {
      await app.write(user, notes);
      const { builds } = await evolve(user);
      await buildNow(user);
      await built(user, builds + 1);
      return graph(user);
    },

    /** The calls for which `which` holds get no answer until the returned function is called. */
    hold(which: (call, n) => boolean = () => true) {
      let release: (nothing?: undefined) => void;
      const released = new Promise<undefined>((resolve) => (release = resolve));
      app.ollama.script((call, n) => (which(call, n) ? released : undefined));
      return () => release();
    },
  };
}
