import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../../platform/package-root.ts';
import { installGraphify } from '../../../test/support/graphify.ts';
import { complaintOf, runProgram } from '../../../workers/servers/programs.ts';
import { up } from '../processes.ts';
import { installLightrag } from './install.ts';
import { cleanEnvironment, converse } from './programs.ts';

const TOKEN = 'the-benchmarks-token';

/** The keys that have changed in the folder. An edited note is in both lists. */
export interface Change {
  removed: string[];
  added: string[];
}

export interface GraphBuilder {
  build(change: Change): Promise<{ labels: string[]; edges: number }>;
  stop(): Promise<unknown>;
}

async function nightloom({ vault, home, ollamaUrl }): Promise<GraphBuilder> {
  const env = {
    NIGHTLOOM_JOBS: 'graph-evolve',
    NIGHTLOOM_TOKEN: TOKEN,
    OLLAMA_HOST: ollamaUrl,
    NIGHTLOOM_ENCODERS: 'off',
  };
  const service = up(home, ['--vault', vault, '--user', 'bench'], env);
  const { api } = await service.report();
  const headers = { authorization: `Bearer ${TOKEN}` };
  const http = (path, method = 'GET') =>
    fetch(`${api}/v1/users/bench/${path}`, { method, headers }).then((reply) => reply.json());
  const hasArrived = async (key, present) =>
    (await http(`notes/${encodeURIComponent(key)}`)).body ===
    (present ? readFileSync(join(vault, key), 'utf8') : undefined);
  return {
    async build({ removed, added }) {
      for (const key of [...removed, ...added]) await service.until(() => hasArrived(key, added.includes(key)));
      const { builds } = await http('evolve');
      await http('evolve', 'POST');
      await service.until(() => http('evolve').then((now) => now.builds > builds && now.state !== 'building'));
      const { nodes, edges } = await http('graph');
      return { labels: nodes.map(({ label }) => label), edges: edges.length };
    },
    stop: service.stop,
  };
}

async function lightrag({ vault, home, ollamaUrl, tokenizer }): Promise<GraphBuilder> {
  tokenizer.fillCache(home);
  const argv = [await installLightrag(), packagePath('scripts/bench/peers/lightrag-driver.py'), vault, ollamaUrl];
  const { ask, stop } = converse(argv, home, { TIKTOKEN_CACHE_DIR: home });
  return { build: ask, stop };
}

/** Every run after the first finds by itself what has changed. */
async function graphify({ vault, home, ollamaUrl }): Promise<GraphBuilder> {
  const program = await installGraphify();
  const env = { ...cleanEnvironment(home), OLLAMA_BASE_URL: `${ollamaUrl}/v1` };
  return {
    async build() {
      await runProgram(program, ['extract', vault, '--backend', 'ollama'], { cwd: home, env }).catch((error) => {
        throw new Error(`graphify failed:\n${complaintOf(error)}`);
      });
      const { nodes, links, edges } = JSON.parse(readFileSync(join(vault, 'graphify-out/graph.json'), 'utf8'));
      return { labels: nodes.map(({ label }) => label), edges: (links ?? edges).length };
    },
    stop: async () => {},
  };
}

export const GRAPH_BUILDERS = { Nightloom: nightloom, LightRAG: lightrag, graphify };
