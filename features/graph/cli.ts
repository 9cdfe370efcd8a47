import { Option } from 'commander';
import { Problem } from '../../platform/problem.ts';
import { asUser, jsonOption, report } from '../../platform/system/terminal.ts';
import type { CliCommand } from '../feature.ts';
import { graphFile } from './graph-file.ts';
import { toGraphml } from './graphml.ts';
import { readGraph, readNeighbourhood } from './operations.ts';

export const graphCommand: CliCommand = (program, withServices) => {
  program
    .command('graph')
    .description("print a user's graph")
    .requiredOption('--user <id>', 'whose graph', asUser)
    .option('--around <name>', 'only the edges of this entity, tag or note')
    .addOption(new Option('--format <format>').choices(['json', 'graphml', 'html']).default('json'))
    .addOption(jsonOption())
    .action(({ user, around, format, json }: { user: string; around?: string; format: string; json?: boolean }) =>
      withServices(async (services) => {
        if (json && format !== 'json') throw new Problem('usage', `--json does not go with --format ${format}.`);
        const graph = await (around ? readNeighbourhood(services, user, around) : readGraph(services, user));
        if (format === 'graphml') process.stdout.write(toGraphml(graph));
        else if (format === 'html') process.stdout.write(await graphFile(user, graph));
        else report({ json: true }, graph, () => '');
      }),
    );
};
