import { load } from '../../test/support/load.mjs';

const { program } = await load('/scripts/eval/command.ts');

// Exiting is what stops an Ollama that was started for the run.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
await program.parseAsync();
