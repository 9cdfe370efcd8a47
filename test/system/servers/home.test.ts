import { cpSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lockHome, operatorToken, publishService, runningService, withdrawService } from '../../../workers/home.ts';
import { openServerLog } from '../../../workers/servers/server-log.ts';
import { tempFolder, until } from '../../support/servers.ts';
import { bystander, callElsewhere } from './processes.ts';

const modeOf = (path) => statSync(path).mode & 0o777;
const service = (pid) => ({ pid, apiUrl: 'a', databaseUrl: 'd', temporalAddress: 't', env: { NAME: '茶' } });

test('a second holder is told the pid, and after kill -9 exactly one of many contenders wins', async () => {
  const home = tempFolder();
  const holder = callElsewhere('home.js', `lockHome(${JSON.stringify(home)})`);
  expect(await holder.result()).toEqual({});
  await expect(lockHome(home)).rejects.toMatchObject({
    kind: 'usage',
    message: expect.stringContaining(`kill ${holder.pid}`),
  });

  await holder.kill();
  const outcomes = await Promise.allSettled(Array.from({ length: 20 }, () => lockHome(home)));
  const winners = outcomes.filter((outcome) => outcome.status === 'fulfilled');
  expect(winners).toHaveLength(1);
  await winners[0].value.release();
  await lockHome(home);
  await winners[0].value.release();
  await expect(lockHome(home)).rejects.toThrow('already running');
});

test("a lock whose pid now belongs to another process is nobody's", async () => {
  const home = tempFolder();
  await lockHome(home);
  const [name] = readdirSync(join(home, 'lock'));
  renameSync(join(home, 'lock', name), join(home, 'lock', name.replace(/^\d+/, String(bystander()))));
  await expect(lockHome(home)).resolves.toHaveProperty('release');
});

test('a copy of a running home is neither locked nor running', async () => {
  const [home, copy] = [tempFolder(), tempFolder()];
  await lockHome(home);
  await publishService(home, service(process.pid));
  cpSync(home, copy, { recursive: true });
  expect(await runningService(copy)).toBeUndefined();
  await expect(lockHome(copy)).resolves.toHaveProperty('release');
});

test('a home that cannot be a folder is refused with the setting to change', async () => {
  const file = join(tempFolder(), 'file');
  writeFileSync(file, '');
  await expect(lockHome(file)).rejects.toThrow('Set NIGHTLOOM_HOME');
});

test('callers that race get one private token', async () => {
  const home = join(tempFolder(), 'new');
  const tokens = await Promise.all(Array.from({ length: 8 }, () => operatorToken(home)));
  expect([...new Set([...tokens, await operatorToken(home)])]).toEqual([expect.stringMatching(/^[0-9a-f]{64}$/)]);
  expect([modeOf(home), modeOf(join(home, 'token'))]).toEqual([0o700, 0o600]);
});

test('a service is found until it is withdrawn or its process ends', async () => {
  const home = tempFolder();
  const info = service(bystander());
  await publishService(home, info);
  expect(await runningService(home)).toEqual(info);
  expect(modeOf(join(home, 'service.json'))).toBe(0o600);
  await withdrawService(home);
  expect(await runningService(home)).toBeUndefined();

  await publishService(home, info);
  process.kill(info.pid, 'SIGKILL');
  await until('it is no longer found', async () => !(await runningService(home)));
});

test("a server's log is moved aside once it passes 5 MB", async () => {
  const path = join(tempFolder(), 'server.log');
  writeFileSync(path, 'x'.repeat(6 << 20));
  const log = await openServerLog(path);
  const output = await log.follow();
  writeFileSync(log.fd, 'fresh');
  expect([await output(), readFileSync(`${path}.1`).length]).toEqual(['fresh', 6 << 20]);
  await log.close();
});
