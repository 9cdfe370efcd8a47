import { join } from 'node:path';
import { Command, Option } from 'commander';
import { SIGNALS } from '../../features/search/ranking.ts';
import { connectOllama } from '../../models/ollama.ts';
import { messageOf } from '../../platform/problem.ts';
import { argument, asId, jsonOption, report, say } from '../../platform/system/terminal.ts';
import { type RealOllama, startRealOllama } from '../../test/support/real-ollama.ts';
import { toolsFolder } from '../../workers/servers/programs.ts';
import { NETWORK_LIMIT_MS } from '../../workflows/rules/time-limits.ts';
import { asker } from './answers.ts';
import { askTable, scoreAsk } from './ask-scores.ts';
import { evaluate, PARTS, type Plan } from './evaluation.ts';
import { factsTable, scoreFacts } from './fact-scores.ts';
import { evaluateRecall, RECALL_SETS, type RecallPlan, recallTable } from './recall.ts';
import { tablesOf } from './tables.ts';

type Flags = Plan & RecallPlan & { model: boolean; answers: string; parallel: number; show?: boolean; json?: boolean };

async function start(): Promise<RealOllama> {
  const real = await startRealOllama({ embeds: false });
  if (!real) throw new Error('There is no model to measure. --no-model measures the rules alone.');
  // It refuses a remote model behind a local name.
  await connectOllama(real.url).inspect(real.model, AbortSignal.timeout(NETWORK_LIMIT_MS));
  return real;
}

async function run(flags: Flags): Promise<void> {
  const { half, seed, answers: folder, parallel, show } = flags;
  let started: Promise<RealOllama> | undefined;
  const real = () => {
    started ??= start();
    return started;
  };
  const wants = (part: string) => flags.only.includes(part);
  try {
    if (wants('recall')) {
      const recall = await evaluateRecall(flags);
      report(flags, { recall }, () => recallTable(recall));
      if (flags.only.length === 1) return;
    }
    const model = flags.model ? process.env.NIGHTLOOM_MODEL || (await real()).model : null;
    const url = async () => (await real()).url;
    const askAll = model ? asker({ model, url, folder, parallel, show }) : undefined;
    if (wants('ask')) {
      const ask = await scoreAsk(flags, askAll);
      report(flags, { model, ask }, () => askTable(ask));
    }
    if (wants('facts')) {
      const facts = await scoreFacts(flags, askAll);
      report(flags, { model, half, facts }, () => factsTable(facts));
    }
    if (!PARTS.some(wants)) return;
    const scores = await evaluate(flags, askAll);
    report(flags, { model, half, seed, ...scores }, () => [
      `${model ?? 'No model'}, on the ${half} half, seed ${seed}. In brackets: the counts, and the 95% interval.`,
      ...tablesOf(scores),
    ]);
  } finally {
    await (await started)?.stop();
  }
}

const asSize = argument((text) => (/^[1-9]\d{0,5}$/.test(text) ? Number(text) : undefined), 'a number from 1 up');

export const program = new Command('npm run eval --')
  .description("measure the model's answers, and the checks on them, against labelled text")
  .requiredOption('--data <folder>', 'holds redocred/, uner-zh/, stsb/, paws/ and recall/: see docs/measurements.md')
  .addOption(
    new Option('--only <parts...>', 'measure only these')
      .choices([...PARTS, 'recall', 'ask', 'facts'])
      .default(PARTS, 'every prompt'),
  )
  .addOption(new Option('--half <half>', 'which rows to score').choices(['report', 'tune']).default('report'))
  .option('--seed <number>', "the samples' seed", asId, 1)
  .option('--passages <number>', 'for the graph, in each language', asSize, 20)
  .option('--cases <number>', 'for each other prompt, in each language', asSize, 2)
  .option('--pairs <number>', "for dedupe's recall, in each set", asSize, 20)
  .option('--parallel <calls>', "at a time, up to Ollama's OLLAMA_NUM_PARALLEL", asSize, 1)
  .option('--answers <folder>', 'where answers are kept between runs', join(toolsFolder(), 'eval-answers'))
  .addOption(new Option('--sets <names...>', 'for recall and ask').choices(RECALL_SETS).default(RECALL_SETS, 'all'))
  .option('--every <number>', 'for recall and ask, use only one question in so many', asSize, 1)
  .addOption(new Option('--without <signals...>', 'for recall, also search without each of these').choices(SIGNALS))
  .option('--hindsight', 'for recall, ask Hindsight too')
  .option('--show', 'print each question, its answer and what is kept of it')
  .option('--no-model', 'measure only what needs no chat model')
  .addOption(jsonOption())
  .action((flags: Flags) =>
    run(flags).catch((error) => {
      say(messageOf(error));
      process.exit(1);
    }),
  );
