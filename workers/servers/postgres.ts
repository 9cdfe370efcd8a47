import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Problem } from '../../platform/problem.ts';
import { ensureHome } from '../home.ts';
import { condaPrograms } from './conda.ts';
import { pgliteEngine } from './pglite-engine.ts';
import { postgresEngine } from './postgres-cluster.ts';
import type { Say } from './programs.ts';
import { clearLeftover, type Place, type Supervised, supervise } from './supervisor.ts';

const PACKAGES = ['postgresql=18.6', 'pgvector=0.8.1'];
/** Each engine keeps its data in a folder of its own name, which is how a home remembers it. */
const ENGINES = ['postgres', 'pglite'] as const;
export type EngineName = (typeof ENGINES)[number];

export interface PostgresOptions {
  home: string;
  say: Say;
  /** For a home that has no data yet. The default is the best that can be had. */
  engine?: EngineName;
  /** Gives up safety from power cuts for speed. */
  disposable?: boolean;
}

export interface EmbeddedPostgres extends Supervised {
  url: string;
  engine: EngineName;
}

const engineIn = (home: string) => ENGINES.find((name) => existsSync(join(home, name)));

export const hasDatabase = (home: string) => engineIn(home) !== undefined;

export async function startPostgres(options: PostgresOptions): Promise<EmbeddedPostgres> {
  const { say, disposable = false } = options;
  const home = await ensureHome(options.home);
  const wanted = engineIn(home) ?? options.engine;
  const bin = wanted === 'pglite' ? undefined : await condaPrograms('postgres', PACKAGES, say);
  if (wanted === 'postgres' && !bin) {
    throw new Problem(
      'usage',
      `The data in ${home} needs Postgres from conda-forge, and there is no micromamba, mamba or conda to install ` +
        'it with. Put one of them on PATH, or set NIGHTLOOM_HOME to another folder to start afresh.',
    );
  }

  const place: Place = { home, name: 'Postgres', say };
  await clearLeftover(place);
  const { url, launch, tidy } = await (bin ? postgresEngine(bin, home, disposable) : pgliteEngine(home));
  const server = await supervise(place, launch);
  let stopped: Promise<void> | undefined;
  return {
    url,
    engine: bin ? 'postgres' : 'pglite',
    get pid() {
      return server.pid;
    },
    stop: () => (stopped ??= server.stop().then(tidy)),
  };
}
