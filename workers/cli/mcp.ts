import { type Command, InvalidArgumentError } from 'commander';
import type { Tool } from '../../features/tool.ts';
import { messageOf } from '../../platform/problem.ts';
import { type Lifetime, withLifetime } from '../../platform/system/lifetime.ts';
import { asUser, say } from '../../platform/system/terminal.ts';
import { chooseTools, TOOL_SETS } from '../mcp/tool-sets.ts';
import { readSettings } from '../settings.ts';

function asTools(list: string): Tool[] {
  try {
    return chooseTools(list);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

async function serve(user: string, tools: Tool[], { interrupted, defer }: Lifetime): Promise<void> {
  const { home } = readSettings(process.env);
  const [
    { serveStdio, StdioServerTransport },
    { createServer, MAX_MESSAGE_BYTES },
    { linkToService },
    { boundedMessages },
  ] = await Promise.all([
    import('@modelcontextprotocol/server/stdio'),
    import('../mcp/server.ts'),
    import('../mcp/link.ts'),
    import('../mcp/input.ts'),
  ]);
  const link = linkToService(home, user);
  const input = boundedMessages(MAX_MESSAGE_BYTES, (refusal) => {
    say(refusal.error.message);
    if (refusal.id !== undefined) transport.send(refusal).catch((error) => say(messageOf(error)));
  });
  process.stdin.on('error', () => input.end()).pipe(input);
  defer(async () => process.stdin.destroy());
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: Number.POSITIVE_INFINITY });
  const server = serveStdio(() => createServer(link.call, tools), {
    transport,
    // The error's own message may quote a memory.
    onerror: () => say('A message was not valid MCP.'),
  });
  defer(server.close);
  const closed = new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => resolve(onclose?.());
  });
  link.attach().then(
    () => say(`Serving the memory of ${user} from ${home}.`),
    (error) => say(messageOf(error)),
  );
  await Promise.race([closed, interrupted]);
}

export const mcpCommand = (program: Command) => {
  program
    .command('mcp')
    .description("serve a user's memory to an MCP client on standard input and output")
    .requiredOption('--user <id>', 'whose memory; made if need be', asUser)
    .option('--tools <names>', `only these tools or sets, with commas between: ${TOOL_SETS.join(', ')}`, asTools)
    .action(({ user, tools = chooseTools() }: { user: string; tools?: Tool[] }) =>
      withLifetime((lifetime) => serve(user, tools, lifetime)),
    );
};
