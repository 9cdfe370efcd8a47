import { load } from '../../test/support/load.mjs';

const { program } = await load('/scripts/eval/link-scores.ts');
await program.parseAsync();
