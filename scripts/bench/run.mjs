import { load } from '../../test/support/load.mjs';

const { bench } = await load('/scripts/bench/bench.ts');

process.exit(await bench(process.argv.slice(2)));
