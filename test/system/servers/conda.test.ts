import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { condaPrograms } from '../../../workers/servers/conda.ts';
import { tempFolder, until } from '../../support/servers.ts';
import { callElsewhere } from './processes.ts';

/** The machine's own conda must not be found. */
vi.mock('../../../workers/servers/conda-folders.ts', async (original) => {
  const { usualFolders } = await original<any>();
  return { usualFolders: () => usualFolders().filter((folder) => folder.startsWith(`${process.env.HOME}/`)) };
});

afterEach(() => vi.unstubAllEnvs());

/** An empty cache, and a PATH that holds only an installer which makes half an environment and then runs `rest`. */
function machine(rest?: string) {
  const [path, cache] = [tempFolder(), tempFolder()];
  for (const [name, value] of Object.entries({
    PATH: path,
    HOME: path,
    NIGHTLOOM_CACHE: cache,
    MAMBA_EXE: '',
    CONDA_EXE: '',
  })) {
    vi.stubEnv(name, value);
  }
  const script = (ending) => `#!/bin/sh
    echo "$@" >> "${path}/calls"
    while [ "$1" != --prefix ]; do shift; done
    /bin/mkdir -p "$2/bin"; : > "$2/bin/half"
    ${ending}`;
  const setInstaller = (ending) => writeFileSync(join(path, 'micromamba'), script(ending), { mode: 0o755 });
  if (rest) setInstaller(rest);
  return { path, cache, setInstaller, calls: () => readFileSync(join(path, 'calls'), 'utf8').trim().split('\n') };
}
const FINISH = ': > "$2/bin/whole"';
const install = (spec = 'tea=1') => condaPrograms('tea', [spec], () => {});

test('without conda there are no programs', async () => {
  machine();
  expect(await install()).toBeUndefined();
});

test.each(['.local/bin/micromamba', 'miniforge3/bin/mamba', 'opt/anaconda3/bin/conda'])(
  'an installer at ~/%s is found without PATH',
  async (place) => {
    const { path } = machine(FINISH);
    mkdirSync(join(path, place, '..'), { recursive: true });
    renameSync(join(path, 'micromamba'), join(path, place));
    expect(readdirSync(await install())).toContain('whole');
  },
);

test('callers that race install once, from conda-forge alone, and a new pin installs anew', async () => {
  const { calls } = machine(FINISH);
  const [one, other] = await Promise.all([install(), install()]);
  expect(one).toBe(other);
  expect(calls()).toEqual([expect.stringContaining('--override-channels --channel conda-forge')]);
  expect(await install('tea=2')).not.toBe(one);
});

test('a failed install says why and what to do, and is not taken for a finished one', async () => {
  const { setInstaller } = machine('echo "no route" >&2; exit 1');
  await expect(install()).rejects.toThrow(/no route.*NIGHTLOOM_CACHE/s);
  setInstaller(FINISH);
  expect(readdirSync(await install())).toContain('whole');
});

test('an install that was killed halfway is done again and cleared away', async () => {
  const { path, cache, setInstaller } = machine(': > "$PATH/halfway"; exec /bin/sleep 300');
  const killed = callElsewhere('servers/conda.js', `condaPrograms('tea', ['tea=1'], say)`);
  await until('it is halfway', () => existsSync(join(path, 'halfway')));
  process.kill(-killed.pid, 'SIGKILL');
  setInstaller(FINISH);
  expect(readdirSync(await install())).toContain('whole');
  expect(readdirSync(cache).filter((name) => name.includes('.env-'))).toHaveLength(1);
});
