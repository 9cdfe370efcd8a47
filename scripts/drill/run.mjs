import { load } from '../../test/support/load.mjs';

const { command } = await load('/scripts/drill/command.ts');

process.exit(await command(process.argv.slice(2)));
