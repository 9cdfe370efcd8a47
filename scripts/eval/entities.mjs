import { load } from '../../test/support/load.mjs';

const { program } = await load('/scripts/eval/entity-scores.ts');
await program.parseAsync();
