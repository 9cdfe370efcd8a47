import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { readArguments } from '../../scripts/drill/command.ts';
import { search } from '../../scripts/drill/evidence.ts';
import { linesOf } from '../../scripts/drill/graphs.ts';
import { FAULT_KINDS, PACES, planFaults } from '../../scripts/drill/plan.ts';
import { startProxy } from '../../scripts/drill/proxy.ts';
import { randomOf } from '../../scripts/drill/random.ts';
import { patched, SAFEGUARDS } from '../../scripts/drill/safeguards.ts';
import { requeuedAt, resumedAt } from '../../scripts/drill/takeover.ts';
import { noteOf } from '../../scripts/drill/texts.ts';
import { until } from '../support/servers.ts';

test('a seed gives one plan, and the shortest plan has every kind of fault', () => {
  expect(planFaults(1, 200, PACES.full)).toEqual(planFaults(1, 200, PACES.full));
  expect(planFaults(1, 200, PACES.full)).not.toEqual(planFaults(2, 200, PACES.full));
  const { seed, faults, pace } = readArguments(['--short']);
  expect(new Set(planFaults(seed, faults, pace).map(({ kind }) => kind))).toEqual(new Set(FAULT_KINDS));
});

test('wrong arguments are named', () => {
  expect(() => readArguments(['--faults', '3'])).toThrow('--faults takes a number from 19 up.');
  expect(() => readArguments(['--users', 'many'])).toThrow('--users takes a number');
  expect(() => readArguments(['--without', 'luck'])).toThrow('There is no safeguard named luck.');
});

test('every patch still finds its safeguard in the build', () => {
  for (const { patch } of Object.values(SAFEGUARDS)) if (patch) expect(patched(patch)).toContain(patch[2]);
});

test("any of a note's made-up words is found among other bytes", () => {
  const [word] = noteOf(randomOf(1, 'a note')).split(' ');
  expect(search('a log', Buffer.from(`\0\xff${word.toUpperCase()}`, 'latin1')).quote).toContain(word.toUpperCase());
  expect(search('a log', Buffer.from('A run ended.')).quote).toBeNull();
});

test("graphs differ by their evidence, and not by their notes' ids", () => {
  const graph = (id, quote) => ({
    nodes: [{ id, key: 'a.md', kind: 'note', label: 'A' }],
    edges: [{ source: id, target: 'entity:tea', relation: 'mentions', evidence: [{ note: 'a.md', quote }] }],
  });
  expect(linesOf('mei', graph('note:1', 'Tea.'))).toEqual(linesOf('mei', graph('note:2', 'Tea.')));
  expect(linesOf('mei', graph('note:1', 'Tea.'))).not.toEqual(linesOf('mei', graph('note:1', 'Tea!')));
});

test('work has gone again only when all of it has, and then at the time of the last piece', () => {
  const event = (seconds, attributes) => ({ eventId: seconds, eventTime: { seconds, nanos: 0 }, ...attributes });
  const events = [
    event(1, { workflowTaskCompletedEventAttributes: {} }),
    event(2, { activityTaskScheduledEventAttributes: { activityId: 'a' } }),
    event(14, { activityTaskStartedEventAttributes: { scheduledEventId: 2 } }),
    event(16, { workflowTaskCompletedEventAttributes: {} }),
  ];
  expect(resumedAt(events.slice(0, 2), { activityIds: ['a'], taskStart: false })).toBeUndefined();
  expect(resumedAt(events, { activityIds: ['a'], taskStart: false })).toBe(14_000);
  expect(resumedAt(events.slice(0, 3), { activityIds: ['a'], taskStart: 3000 })).toBeUndefined();
  expect(resumedAt(events, { activityIds: ['a'], taskStart: 3000 })).toBe(16_000);
});

test('only a model call has gone again when it is merely back in its queue', () => {
  const pending = (name, attempt) => ({
    attempt,
    activityOptions: { taskQueue: { name } },
    scheduledTime: { seconds: 12, nanos: 0 },
  });
  expect(requeuedAt(pending('nightloom-model', 2), { attempt: 1 })).toBe(12_000);
  expect(requeuedAt(pending('nightloom-model', 1), { attempt: 1 })).toBeUndefined();
  expect(requeuedAt(pending('nightloom-job-rss', 2), { attempt: 1 })).toBeUndefined();
  const started = { ...pending('nightloom-job-rss', 2), state: 2, lastStartedTime: { seconds: 13, nanos: 0 } };
  expect(requeuedAt(started, { attempt: 1 })).toBe(13_000);
});

test('a stalled proxy holds its bytes, and then delivers or loses them', async () => {
  let received = '';
  const server = createServer((socket) => socket.on('data', (bytes) => (received += bytes)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const proxy = await startProxy(() => ({ host: '127.0.0.1', port: (server.address() as any).port }));
  onTestFinished(() => void [proxy.close(), server.close()]);
  const client = connect(proxy.port, '127.0.0.1').on('error', () => {});
  async function sendIntoStall(text) {
    proxy.stall();
    client.write(text);
    await until('the proxy holds it', proxy.holds);
    expect(received).not.toContain(text);
  }

  await sendIntoStall('late');
  proxy.resume();
  await until('it has arrived', () => received === 'late');
  await sendIntoStall('lost');
  proxy.resume({ lose: true });
  await until('the connection is broken', () => client.closed);
  expect(received).toBe('late');
});
