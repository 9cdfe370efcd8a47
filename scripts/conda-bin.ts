// Prints the bin folder of some conda-forge packages, installing them first if need be: conda-bin NAME SPEC...
import { condaPrograms } from '../workers/servers/conda.ts';

const [name, ...specs] = process.argv.slice(2);
const bin = name && (await condaPrograms(name, specs, console.error));
if (bin) {
  console.log(bin);
} else {
  console.error(name ? `Install ${name}, or put micromamba, mamba or conda on PATH.` : 'Usage: conda-bin NAME SPEC...');
  process.exitCode = 2;
}
