import { atMost, figure, row } from '../rows.ts';
import { startCountingServer } from './counting-server.ts';
import { planDay } from './day.ts';
import { GRAPH_BUILDERS } from './graph-builders.ts';
import { loadTokenizer } from './tokenizer.ts';

const tokensOf = (calls) => calls.reduce((sum, { tokens }) => sum + tokens, 0);

function breakdown(calls, field: string): string {
  const groups = [...new Set(calls.map((call) => call[field]))].map((value) => {
    const some = calls.filter((call) => call[field] === value);
    return `${value}: ${figure(some.length, 'calls')}, ${figure(tokensOf(some), 'tokens')}`;
  });
  return groups.join('; ');
}

/** The calls of a first build and of the day. Throws unless every change shows in the graph. */
async function liveThrough(name: string, builder, { day, vault, server }) {
  const { labels, edges } = await builder.build({ removed: [], added: Object.keys(day.notes) });
  const first = server.takeCalls();
  if (first.length === 0 || edges === 0) throw new Error(`${name} built no graph.`);
  console.error(`${name} built ${labels.length} nodes and ${edges} edges. By kind, ${breakdown(first, 'kind')}.`);

  const later = [];
  for (const { kind, removed, added, holds, lacks, make } of day.changes) {
    make(vault);
    const { labels } = await builder.build({ removed, added });
    if (holds ? !labels.includes(holds) : labels.includes(lacks)) {
      const fault = `${name}'s graph does not show the change to ${removed[0]}, one of the ${kind}.`;
      // graphify reads a moved note again, and may then drop its nodes with those of the old path.
      if (name !== 'graphify' || kind !== 'moves') throw new Error(fault);
      console.error(fault);
    }
    later.push(...server.takeCalls().map((call) => ({ ...call, change: kind })));
  }
  console.error(`Its day by kind, ${breakdown(later, 'kind')}. By change, ${breakdown(later, 'change')}.`);
  return { 'First build': first, 'The day': later };
}

/** Model calls and prompt tokens of Nightloom, LightRAG and graphify, for the same notes and the same changes. */
export async function tokens({ vault: source, tempFolder }) {
  const [day, tokenizer] = [planDay(source), await loadTokenizer()];
  const bodies = Object.values(day.notes);
  const size = bodies.reduce((sum, body) => sum + tokenizer.count(body), 0);
  console.error(`The ${bodies.length} notes have ${figure(size, 'tokens')}.`);

  const server = await startCountingServer(tokenizer.count);
  const spent: Record<string, object> = {};
  try {
    for (const [name, start] of Object.entries(GRAPH_BUILDERS)) {
      const vault = tempFolder();
      day.fill(vault);
      const builder = await start({ vault, home: tempFolder(), ollamaUrl: server.url, tokenizer });
      spent[name] = await liveThrough(name, builder, { day, vault, server }).finally(builder.stop);
    }
  } finally {
    await server.close();
  }

  const counts = (phase) =>
    Object.keys(spent).map((name) => {
      const calls = spent[name][phase];
      return row(`${phase}: ${name}, in ${figure(calls.length, 'calls')}`, tokensOf(calls), 'tokens', '', true);
    });
  const share = (phase, peer) => (100 * tokensOf(spent.Nightloom[phase])) / tokensOf(spent[peer][phase]);
  const ofGraphify = share('The day', 'graphify');
  return [
    ...counts('First build'),
    atMost("First build: Nightloom's share of LightRAG's tokens", share('First build', 'LightRAG'), '%', 5),
    ...counts('The day'),
    atMost("The day: Nightloom's share of LightRAG's tokens", share('The day', 'LightRAG'), '%', 20),
    row("The day: Nightloom's share of graphify's tokens", ofGraphify, '%', 'under 100%', ofGraphify < 100),
  ];
}
