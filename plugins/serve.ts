import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import type { Line, PluginInput } from '../features/plugins/protocol.ts';
import { messageOf } from '../platform/problem.ts';

/** The process of a shipped plugin: reads its input, writes what `sync` yields, and ends with the reason if it throws. */
export async function serve<Settings>(sync: (input: PluginInput<Settings>) => AsyncIterable<Line>): Promise<void> {
  try {
    for await (const line of sync((await json(process.stdin)) as PluginInput<Settings>)) {
      if (!process.stdout.write(`${JSON.stringify(line)}\n`)) await once(process.stdout, 'drain');
    }
  } catch (error) {
    console.error(messageOf(error));
    process.exitCode = 1;
  }
}
