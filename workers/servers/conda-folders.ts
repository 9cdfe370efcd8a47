import { homedir } from 'node:os';
import { join } from 'node:path';

const DISTRIBUTIONS = ['micromamba', 'miniforge3', 'mambaforge', 'miniconda3', 'anaconda3'];
const CASKS = ['miniforge', 'miniconda'];

/** Where conda's installers and Homebrew put it. A desktop program or a service is started with none of these on PATH. */
export function usualFolders(): string[] {
  const home = homedir();
  const prefixes = [
    join(home, '.local'),
    ...[home, join(home, 'opt'), '/opt'].flatMap((parent) => DISTRIBUTIONS.map((name) => join(parent, name))),
    '/opt/conda',
    ...['/opt/homebrew', '/usr/local'].flatMap((brew) => [
      brew,
      ...CASKS.map((cask) => `${brew}/Caskroom/${cask}/base`),
    ]),
    '/home/linuxbrew/.linuxbrew',
    '/usr',
  ];
  return prefixes.map((prefix) => join(prefix, 'bin'));
}
