import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { packagePath } from '../../platform/package-root.ts';
import * as workflows from '../../workflows/index.ts';

const FOLDER = packagePath('test/histories');
const code = readFileSync(packagePath('dist/workflow-bundle.js'), 'utf8');
const histories = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.json'))
  .map((name) => ({ workflowId: name, history: JSON.parse(readFileSync(join(FOLDER, name), 'utf8')) }));

Runtime.install({
  logger: new DefaultLogger('ERROR'),
  telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
});

async function failuresOf(bundle: string, some = histories) {
  const failures = [];
  for await (const { workflowId, error } of Worker.runReplayHistories({ workflowBundle: { code: bundle } }, some)) {
    if (error) failures.push(`${workflowId}: ${error.message}`);
  }
  return failures;
}

const eventsOf = (type) =>
  histories
    .map(({ history }) => history.events)
    .filter(([first]) => first.workflowExecutionStartedEventAttributes.workflowType.name === type)
    .flat();

test('every workflow type has a history, and the long-lived ones wait, are deferred and continue as new', () => {
  expect(Object.keys(workflows).filter((type) => eventsOf(type).length === 0)).toEqual([]);
  for (const events of ['sweep', 'graphEvolve'].map(eventsOf)) {
    const results = events.flatMap((event) => event.activityTaskCompletedEventAttributes?.result?.payloads ?? []);
    expect(results.map(({ data }) => atob(data ?? '')).join()).toContain('"outcome":"deferred"');
    expect(events.some((event) => event.timerStartedEventAttributes)).toBe(true);
    expect(events.some((event) => event.workflowExecutionContinuedAsNewEventAttributes)).toBe(true);
  }
});

test('every recorded history replays', async () => {
  expect(await failuresOf(code)).toEqual([]);
});

test('a change to a workflow that is not patched fails the replay', async () => {
  const changed = code.replace('const { handOver } =', 'const { handedOver: handOver } =');
  const ticks = histories.filter(({ workflowId }) => workflowId.includes('tick'));
  expect(await failuresOf(changed, ticks)).toEqual(ticks.map(() => expect.stringMatching(/nondeterminism/i)));
});
