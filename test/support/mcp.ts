import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { packagePath } from '../../platform/package-root.ts';
import { homeHolder } from '../../workers/home.ts';
import { nightloom } from './command-line.ts';
import { SHORT_WAITS } from './nightloom.ts';
import { freePort, tempFolder, whenFinished } from './servers.ts';

/** The SDK's own client. It has listed the tools, so it checks every result against its tool's schema. */
async function connect(transport, options?) {
  const client = new Client({ name: 'test', version: '1' }, options);
  const errors: Error[] = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(transport);
  whenFinished(() => client.close());
  const { tools } = await client.listTools();
  const send = (name, input = {}): Promise<any> => client.callTool({ name, arguments: input });
  return {
    client,
    tools,
    errors,
    async call(name, input?) {
      const result = await send(name, input);
      if (result.isError) throw new Error(result.content[0].text);
      return result.structuredContent;
    },
  };
}

export function mcpOverHttp(url, token, options?) {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }), options);
}

/** `nightloom mcp` as a client starts it. */
export function mcpOverStdio(user, env, { cwd = tempFolder(), ...options } = {}) {
  const args = [packagePath('dist/cli/main.js'), 'mcp', '--user', user];
  const { NIGHTLOOM_CACHE = '', XDG_CACHE_HOME = '' } = process.env;
  const launch = {
    command: process.execPath,
    args,
    cwd,
    env: { NIGHTLOOM_CACHE, XDG_CACHE_HOME, ...env },
    stderr: 'ignore' as const,
  };
  return connect(new StdioClientTransport(launch), options);
}

/** A service that `nightloom mcp` starts in it is stopped when the test finishes. */
export async function emptyHome(more = {}) {
  const home = tempFolder();
  const { NIGHTLOOM_TOKEN: _, ...waits } = SHORT_WAITS;
  const OLLAMA_HOST = `127.0.0.1:${await freePort()}`;
  const env = { ...waits, NIGHTLOOM_HOME: home, NIGHTLOOM_JOBS: 'graph-evolve', OLLAMA_HOST, ...more };
  const down = () => nightloom(['down', '--json'], env);
  whenFinished(async () => (await homeHolder(home)) && down());
  return { home, env, down };
}
