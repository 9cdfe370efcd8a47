import { startScriptedOllama } from '../../test/support/scripted-ollama.ts';
import { loadTokenizer } from './peers/tokenizer.ts';
import { up } from './processes.ts';
import { atMost, figure, row } from './rows.ts';
import { coverage } from './vaults.ts';

/** From a folder to links, entities and search by meaning, with every job on and no chat model. */
export async function firstImport({ vault, tempFolder }) {
  // Installs the servers and the encoders if they are missing.
  await up(tempFolder(), ['--once'], {}).finished();

  const startedAt = performance.now();
  const service = up(tempFolder(), ['--vault', vault, '--once'], {});
  const [peak, { notes, nodes, edges, jobs }] = await Promise.all([service.peakPssBytes(), service.finished()]);
  const seconds = (performance.now() - startedAt) / 1000;
  const embedding = [jobs['search-index'], jobs['embedding-backfill']];
  const unfinished = embedding.find(({ outcome, failed }) => failed > 0 || !['done', 'idle'].includes(outcome));
  if (unfinished) throw new Error(`Not every note was embedded: ${unfinished.reason}`);
  if (nodes <= notes) throw new Error('The graph has no entities.');
  const size = `${figure(notes, 'notes')} to ${figure(nodes, 'nodes')}, ${figure(edges, 'edges')}`;
  return [
    atMost(`From ${size} and search by meaning`, seconds, 's', 300),
    row('Peak memory of all processes', peak / 1e6, 'MB', 'under 1,500 MB', peak < 1.5e9),
  ];
}

/** The chat tokens of a first import with every job, by the first key of each answer. Nothing is embedded. */
export async function chatTokens({ vault, tempFolder }) {
  const { count } = await loadTokenizer();
  const ollama = await startScriptedOllama({ models: ['qwen3.5:0.8b'] });
  const env = { OLLAMA_HOST: ollama.url, NIGHTLOOM_ENCODERS: 'off' };
  await up(tempFolder(), ['--vault', vault, '--once'], env).finished().finally(ollama.close);

  const tokensOf = (calls) => {
    const read = calls.reduce((sum, { system, prompt }) => sum + count(system) + count(prompt), 0);
    return [read, calls.reduce((sum, { answer = '' }) => sum + count(answer), 0)];
  };
  const kindOf = ({ format }: any) => Object.keys(format?.properties ?? {})[0] ?? 'prose';
  const groups = [...new Set(ollama.calls.map(kindOf))].map(
    (kind) => [`"${kind}"`, ollama.calls.filter((call) => kindOf(call) === kind)] as const,
  );
  const { total, missing } = coverage(
    vault,
    ollama.calls.map(({ prompt }) => prompt),
  );
  const sent = 100 * (1 - missing.length / total);
  return [
    ...[...groups, ['All', ollama.calls] as const].map(([kind, calls]) => {
      const [read, written] = tokensOf(calls);
      const what = `${kind}: ${figure(calls.length, 'calls')}, ${figure(written, 'tokens')} written`;
      return row(what, read + written, 'tokens', '', true);
    }),
    row(`Prose that was sent, of ${figure(total, 'phrases')}`, sent, '%', 'under 50%', sent < 50),
  ];
}
