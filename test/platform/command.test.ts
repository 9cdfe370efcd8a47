import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import { packagePath } from '../../platform/package-root.ts';
import { commandOutput } from '../../platform/system/command.ts';
import { until } from '../support/servers.ts';

const node = (code, ...args) => [process.execPath, '-e', code, ...args];
const start = (argv, options = {}) =>
  commandOutput({ argv, maxOutputBytes: 10_000, signal: new AbortController().signal, ...options });
const WITH_GRANDCHILD = ['/bin/sh', '-c', 'sleep 1000 & echo $!; wait'];

function isGone(pid) {
  try {
    process.kill(pid, 0);
    return process.platform === 'linux' && readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z ');
  } catch {
    return true;
  }
}

test('passes input and arguments as text, and none of our settings', async () => {
  vi.stubEnv('NIGHTLOOM_TOKEN', 'secret');
  const code = `console.log(JSON.stringify([fs.readFileSync(0, 'utf8'), process.argv[1], process.env]))`;
  const output = await text(start(node(code, '$(id); `id`'), { input: '茶', env: { OWN: '1' } }));
  expect(JSON.parse(output)).toEqual(['茶', '$(id); `id`', expect.objectContaining({ OWN: '1' })]);
  expect(output).not.toContain('secret');
  vi.unstubAllEnvs();
});

test.each([
  ['command_missing', ['no-such-program'], ''],
  ['command_failed', node('console.error("why"); process.exit(3)'), 'why\n'],
  ['command_flooded', ['yes'], ''],
])('fails with %s', async (code, argv, errorOutput) => {
  await expect(text(start(argv))).rejects.toMatchObject({ code, errorOutput });
});

test('ends the whole group when it is cancelled', async () => {
  const controller = new AbortController();
  const output = start(WITH_GRANDCHILD, { signal: controller.signal });
  const pid = Number((await output.next()).value);
  expect(isGone(pid)).toBe(false);
  controller.abort(new Error('Cancelled.'));
  await expect(output.next()).rejects.toThrow('Cancelled.');
  await until('the grandchild is gone', () => isGone(pid));
});

test('ends the whole group when its owner is killed', async () => {
  const code = `
    const { commandOutput } = await import(${JSON.stringify(packagePath('dist/platform/system/command.js'))});
    const command = { argv: ${JSON.stringify(WITH_GRANDCHILD)}, maxOutputBytes: 99, signal: new AbortController().signal };
    for await (const part of commandOutput(command)) process.stdout.write(part);`;
  const owner = spawn(process.execPath, ['--input-type=module', '-e', code]);
  const pid = Number(await once(owner.stdout, 'data'));
  expect(isGone(pid)).toBe(false);
  owner.kill('SIGKILL');
  await until('the grandchild is gone', () => isGone(pid));
});
