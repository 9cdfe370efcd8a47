import { assembleGraph } from '../../features/graph/assembly.ts';
import { readGraphRows } from '../../features/graph/store.ts';
import { sql, table } from '../../platform/db/database.ts';
import { migrate } from '../../platform/db/migrate.ts';
import { packagePath } from '../../platform/package-root.ts';
import { startScriptedOllama } from '../../test/support/scripted-ollama.ts';
import { spawnNightloom } from './processes.ts';
import { databaseUrl, SCRATCH } from './servers.ts';

/** A line for each node and each edge with its evidence. Notes go by key, since their ids differ between databases. */
export function linesOf(user: string, { nodes, edges }): string[] {
  const names = new Map(nodes.map(({ id, key }) => [id, key ?? id]));
  return [
    ...nodes.map(({ id, kind, label }) => [user, names.get(id), kind, label]),
    ...edges.map((edge) => [
      user,
      names.get(edge.source),
      edge.relation,
      names.get(edge.target),
      edge.origin,
      edge.evidence,
    ]),
  ].map((line) => JSON.stringify(line));
}

export async function readGraphs(db, users: string[]): Promise<string[]> {
  const lines = [];
  for (const user of users) lines.push(...linesOf(user, assembleGraph(await readGraphRows(db, user))));
  return lines;
}

/**
 * The same notes in a new database, built once by the unpatched package with no fault. The titles and tags that other
 * jobs gave come along as given ones, since those rightly depend on the order in which the notes came.
 */
export async function buildFromScratch({ db, servers, folder, defer }, users: string[]): Promise<string[]> {
  await servers.addNamespace(SCRATCH);
  const notes = await db.rows(sql`
    SELECT user_id, key, body, title, ARRAY(
      SELECT t.name FROM nightloom.note_tags nt JOIN nightloom.tags t ON t.id = nt.tag_id
      WHERE nt.note_id = n.id AND nt.source = 'auto') AS tags, index_only
    FROM nightloom.shown_notes n`);
  const scratch = await servers.newDatabase(SCRATCH);
  await migrate(scratch, packagePath('platform/db/migrations'));
  await scratch.run(sql`INSERT INTO nightloom.users (id) SELECT unnest(${users}::text[])`);
  await scratch.run(sql`
    INSERT INTO nightloom.notes (user_id, key, body, title, tags, index_only)
    ${table(notes, 'user_id text, key text, body text, title text, tags text[], index_only bool')}`);

  const ollama = await startScriptedOllama();
  defer(ollama.close);
  const env = {
    NIGHTLOOM_JOBS: 'graph-evolve',
    NIGHTLOOM_ENCODERS: 'off',
    NIGHTLOOM_MODEL_SLOTS: '8',
    DATABASE_URL: databaseUrl(await servers.toPostgres(), SCRATCH),
    TEMPORAL_ADDRESS: servers.temporal.current.address,
    TEMPORAL_NAMESPACE: SCRATCH,
    OLLAMA_HOST: ollama.url,
  };
  const { child, closed } = spawnNightloom({
    root: packagePath(),
    folder,
    home: folder,
    name: SCRATCH,
    args: ['up', '--once'],
    env,
  });
  defer(() => child.kill('SIGKILL'));
  const [status] = await closed;
  if (status !== 0) throw new Error('The build from scratch failed.');
  return readGraphs(scratch, users);
}
