import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readManifest } from '../../features/plugins/manifest.ts';
import { batchesOf } from '../../features/plugins/protocol.ts';
import { redact } from '../../features/plugins/redaction.ts';
import { checkSettings } from '../../features/plugins/settings.ts';
import { pass } from '../../plugins/pass.ts';

const SEEDED = { seed: 20, numRuns: 100 };
const manifestWith = (fields) =>
  readManifest(JSON.stringify({ id: 'tea', command: ['brew'], interval: '1h', time_limit: '1m', ...fields }), 'tea');
const jsonLines = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');
async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

test.each([
  [{ id: 'coffee' }, 'id: Expected the folder\'s name, "tea"'],
  [{ command: 'brew --strong' }, 'command: Expected a list'],
  [{ interval: 60 }, 'interval: '],
  [{ time_limit: '5h' }, 'time_limit: Expected a duration from 1s to 4h'],
  [{ timelimit: '1m' }, 'timelimit'],
  [{ one_of: ['cup'] }, 'one_of: cup is no setting'],
  [{ settings: { cups: { type: 'number', default: 'two' } } }, 'settings.cups.default: Expected a number'],
])('a manifest with %j is refused with the reason', (fields, reason) => {
  expect(manifestWith(fields).error).toContain(reason);
});

test('settings get their defaults, and a fault is named without its value', () => {
  const settings = {
    cups: { type: 'number', default: 2 },
    token: { type: 'string', secret: true, required: true },
    url: { type: 'url' },
    file: { type: 'path', operator_only: false },
  };
  const { manifest } = manifestWith({ settings, one_of: ['url', 'file'] });
  const check = (values, byOperator = true) => checkSettings(manifest, { token: 't', ...values }, byOperator);
  expect(check({ file: '/tea' })).toEqual({ cups: 2, token: 't', file: '/tea' });
  expect(() => check({ file: '/tea' }, false)).toThrow('Only the operator may give the setting file.');
  expect(() => check({ file: 'tea' })).toThrow('file: Expected an absolute path');
  expect(() => check({ url: 'file:///tea' })).toThrow('url: Expected an http or https URL');
  expect(() => check({ url: 'https://mei:hunter2@tea.example' })).toThrow(/^(?!.*hunter2).*without a login/);
  expect(() => check({ file: '/tea', token: 'a\0b' })).toThrow('token: Expected a text');
  expect(() => check({ file: '/tea', constructor: 1 })).toThrow('constructor: There is no such setting');
  expect(() => checkSettings(manifest, {}, true)).toThrow('token: It is required. Give exactly one of url, file.');
});

test('a secret is hidden however it is spelled or cut', () => {
  const secrets = fc.stringMatching(/^[A-Z\d/+" ]{16,60}$/);
  const hides = (secret, skipped) => {
    const basic = Buffer.from(`${'u'.repeat(skipped)}:${secret}`).toString('base64');
    for (const said of [secret.slice(skipped), encodeURIComponent(secret), JSON.stringify(secret), basic]) {
      expect(redact(`<${said}>`, [secret])).toMatch(/^<.{0,16}\[secret\].{0,4}>$/);
    }
  };
  fc.assert(fc.property(secrets, fc.integer({ min: 0, max: 5 }), hides), SEEDED);
  expect(redact('pin 1234 is wrong', ['1234'])).toBe('pin [secret] is wrong');
});

test('output gives the same batches wherever it is split, and the last change to a key counts', async () => {
  const put = (key, body) => ({ op: 'put', key, body });
  const lines = [
    put('a', '茶'),
    put('b', ''),
    { op: 'delete', key: 'b' },
    { op: 'cursor', cursor: '1' },
    put('b', '🍵'),
  ];
  const bytes = Buffer.from(`\ufeff${jsonLines(lines).replaceAll('\n', '\r\n\n').trimEnd()}`);
  for (let cut = 0; cut <= bytes.length; cut++) {
    expect(await all(batchesOf([bytes.subarray(0, cut), bytes.subarray(cut)]))).toEqual([
      { puts: [put('a', '茶')], deletes: ['b'], leaving: [], warnings: [], cursor: '1' },
      { puts: [put('b', '🍵')], deletes: [], leaving: [], warnings: [] },
    ]);
  }
});

test.each([
  ['Oolong', 'is not JSON'],
  ['{"op":"Oolong"}', 'is not valid. op: '],
  ['{"op":"put","key":"Oolong"}', 'is not valid. body: '],
  ['{"op":"put","key":"a","body":"","Oolong":1}', 'has a field'],
  ['{"op":"put","key":"a","body":"","created_at":"0000-01-01T00:00:00Z"}', 'is not valid. created_at: '],
  ['{"op":"put","key":"a","body":"","created_at":"Oolong"}', 'is not valid. created_at: '],
  ['{"op":"cursor","cursor":"\\u0000"}', 'is not valid. cursor: '],
])('the line %s is refused by its number, and is not quoted', async (line, reason) => {
  const error = await all(batchesOf([Buffer.from(`\n${line}\n`)])).catch((thrown) => thrown);
  expect(error.message).toContain(`Line 2 of the plugin's output ${reason}`);
  expect(error.message).not.toContain('Oolong');
});

test.each([
  ['32 MB in one line', () => Buffer.alloc(2 ** 20, 'x')],
  ['32 MB without a cursor', () => Buffer.from(jsonLines([{ op: 'warning', message: 'x'.repeat(2 ** 20) }]))],
  ['10000 changes without a cursor', (index) => Buffer.from(jsonLines([{ op: 'delete', key: `${index}` }]))],
])('endless output is stopped at %s', async (limit, part) => {
  function* endless() {
    for (let index = 0; ; index++) yield part(index);
  }
  await expect(all(batchesOf(endless()))).rejects.toThrow(`The plugin wrote more than ${limit}.`);
});

test('passes that are cut short at any cursor, while the source changes, end with exactly its last version', async () => {
  const keysOf = fc.uniqueArray(fc.constantFrom(...'abcdef'));
  const rounds = fc.array(fc.record({ version: fc.nat(2), batches: fc.nat(4) }));
  const converges = async (versions, cuts) => {
    let cursor = null;
    const notes = new Map();
    for (const { version, batches } of [...cuts, { version: 0, batches: undefined }]) {
      const entries = versions[version].map((key) => ({ key, bytes: 2 ** 21 }));
      const put = async (step) => step.map(({ key }) => ({ op: 'put', key, body: `${version}` }));
      const lines = await all(pass({ cursor, keys: [...notes.keys()] }, `${version}`, entries, put));
      for (const batch of (await all(batchesOf([Buffer.from(jsonLines(lines))]))).slice(0, batches)) {
        for (const { key, body } of batch.puts) notes.set(key, body);
        for (const key of batch.deletes) notes.delete(key);
        cursor = batch.cursor ?? cursor;
      }
    }
    expect([...notes].sort()).toEqual(versions[0].map((key) => [key, '0']).sort());
  };
  await fc.assert(fc.asyncProperty(fc.tuple(keysOf, keysOf, keysOf), rounds, converges), SEEDED);
});
