import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { publishService } from '../../workers/home.ts';
import { boundedMessages } from '../../workers/mcp/input.ts';
import { MAX_MESSAGE_BYTES } from '../../workers/mcp/server.ts';
import { startApiAlone } from '../support/api-alone.ts';
import { spawnNightloom } from '../support/command-line.ts';
import { tempFolder, until } from '../support/servers.ts';

const line = (message) => `${JSON.stringify(message)}\n`;

test('wherever the input is cut, good lines pass whole, and each bad one is answered under its own id', async () => {
  const params = { id: 'inner', text: '茶","id":9}'.repeat(400) };
  const good = [line({ id: 1, params: { text: '乌龙' } }), '\r\n', line({ id: 7 })];
  const input = Buffer.concat([
    Buffer.from(good[0] + line({ jsonrpc: '2.0', id: 2, params }) + line({ params, id: 'three', jsonrpc: '2.0' })),
    Buffer.from(`{"id":4,"params":${'['.repeat(101)}${']'.repeat(101)}}\n{"id": 5, "params": {\n${good[1]}`),
    Buffer.from('{"id":6,"params":"café"}\n', 'latin1'),
    Buffer.from(line({ params: { ...params, last: 0, id: 8 } }) + good[2]),
  ]);
  const property = fc.asyncProperty(fc.array(fc.nat(input.length), { maxLength: 30 }), async (places) => {
    const cuts = [0, ...places.toSorted((a, b) => a - b)];
    const refusals = [];
    const bounded = boundedMessages(2048, ({ id, error }) => refusals.push([id, error.message]));
    const chunks = cuts.map((at, index) => input.subarray(at, cuts[index + 1]));
    expect(await text(Readable.from(chunks).pipe(bounded))).toBe(good.join(''));
    expect(refusals).toEqual(
      [
        [2, /over the limit/],
        ['three', /over the limit/],
        [4, /nested more than 100 deep/],
        [5, /not valid JSON/],
        [6, /not valid UTF-8/],
        [undefined, /over the limit/],
      ].map(([id, cause]) => [id, expect.stringMatching(cause)]),
    );
  });
  await fc.assert(property, { seed: 14, numRuns: 40 });
});

test('a call that is too large for either hop is refused with its cause, and the next is served', async () => {
  const [{ url, token }, env] = [await startApiAlone(), { NIGHTLOOM_HOME: tempFolder() }];
  const service = { pid: process.pid, apiUrl: url, databaseUrl: '', temporalAddress: '' };
  await publishService(env.NIGHTLOOM_HOME, { ...service, env: { NIGHTLOOM_TOKEN: token } });
  const { child, output, exited } = spawnNightloom(['mcp', '--user', 'mei'], env);
  const request = (id, method, params) => line({ method, params, jsonrpc: '2.0', id });
  const save = (id, input) => request(id, 'tools/call', { name: 'save_memory', arguments: input });
  const clientInfo = { name: 'test', version: '1' };

  child.stdin.write(request(0, 'initialize', { protocolVersion: '2025-03-26', capabilities: {}, clientInfo }));
  child.stdin.write(save(1, { text: 'a'.repeat(MAX_MESSAGE_BYTES) }));
  // These numbers take more room when they are written out again for the service.
  const numbers = `[${'1e20,'.repeat(1000)}0]`;
  child.stdin.write(save(2, { text: 'a'.repeat(MAX_MESSAGE_BYTES - 6000), tags: 'N' }).replace('"N"', numbers));
  child.stdin.write(save(3, { text: 'A fact.' }));
  await until('all are answered', () => output.stdout.split('\n').length > 4);
  child.stdin.end();

  const { status, stdout } = await exited;
  const answers = stdout
    .trim()
    .split('\n')
    .map((each) => JSON.parse(each))
    .sort((a, b) => a.id - b.id);
  expect(answers[1].error.message).toBe('Nothing was done. The message is over the limit of 32 MB.');
  expect(answers[2].result).toEqual({
    isError: true,
    content: [{ type: 'text', text: "Nothing was done. The request is over this route's limit of 32 MB." }],
  });
  expect([answers[3].result.structuredContent.status, status]).toEqual(['created', 0]);
});
