import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '../../platform/problem.ts';
import { describeTimes, judge } from './checks.ts';
import { gatherEvidence } from './evidence.ts';
import { injectFaults } from './faults.ts';
import { FAULT_KINDS, PACES, planFaults } from './plan.ts';
import { SAFEGUARDS } from './safeguards.ts';
import { settle } from './settling.ts';
import { startWorld } from './world.ts';
import { startWriters, writeOneOfEach } from './writers.ts';

const USAGE = `Usage: npm run drill -- [--short] [--seed N] [--faults N] [--users N] [--temporal-bin DIR] [--keep]
  [--skip FAULT]  [--without ${Object.keys(SAFEGUARDS).join('|')}]`;
const SIZES = { full: { faults: 200, users: 50 }, short: { faults: FAULT_KINDS.length, users: 3 } };
const WRITES_A_SECOND = 1;
const VIOLATIONS_SHOWN = 8;

export function readArguments(args: string[]) {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }] as const;
  const without = { ...text, multiple: true, default: [] as string[] } as const;
  const options = {
    skip: without,
    seed: text,
    faults: text,
    users: text,
    'temporal-bin': text,
    short: flag,
    keep: flag,
    without,
  };
  const { values } = parseArgs({ args, options });
  const size = values.short ? 'short' : 'full';
  function whole(name: string, least: number, usual: number) {
    const given = values[name] ?? String(usual);
    if (!/^\d{1,9}$/.test(given) || Number(given) < least)
      throw new Error(`--${name} takes a number from ${least} up.`);
    return Number(given);
  }
  const unknown = values.without.find((name) => !Object.hasOwn(SAFEGUARDS, name));
  if (unknown) throw new Error(`There is no safeguard named ${unknown}.`);
  const noFault = values.skip.find((name) => !FAULT_KINDS.includes(name));
  if (noFault) throw new Error(`There is no fault named ${noFault}.`);
  return {
    skip: values.skip,
    seed: whole('seed', 0, 1),
    faults: whole('faults', FAULT_KINDS.length, SIZES[size].faults),
    users: whole('users', 1, SIZES[size].users),
    pace: PACES[size],
    without: values.without,
    keep: values.keep,
    temporalBin: values['temporal-bin'] && resolve(process.env.INIT_CWD ?? '', values['temporal-bin']),
  };
}

async function drill(options) {
  const { seed, say } = options;
  const world = await startWorld(options);
  await writeOneOfEach(world);
  say('Nightloom is running.');
  const stopWriters = startWriters(world, WRITES_A_SECOND);
  options.defer(() => void stopWriters());
  // A given Temporal server keeps its data in Postgres, and has no folder.
  const leftOut = [
    ...options.skip,
    ...(world.disk.canFill ? [] : ['full-disk']),
    ...(options.temporalBin ? ['deleted-temporal'] : []),
  ];
  const plan = planFaults(seed, options.faults - leftOut.length, options.pace, leftOut);
  const faults = await injectFaults(world, plan);
  await stopWriters();
  say('Letting it settle.');
  const owed = await settle(world);
  say('Building every graph from scratch, and reading the histories.');
  return { ...(await gatherEvidence(world)), faults, leftOut, owed, now: Date.now() };
}

function report(evidence): boolean {
  const verdicts = judge(evidence);
  for (const { name, saw, violations } of verdicts) {
    const counts = Object.entries(saw).map(([what, count]) => `${count} ${what}`);
    console.log(
      `${violations.length > 0 ? 'FAILED' : 'ok    '} ${name}${counts.length > 0 ? ` (${counts.join(', ')})` : ''}`,
    );
    for (const violation of violations.slice(0, VIOLATIONS_SHOWN)) console.log(`         ${violation}`);
    if (violations.length > VIOLATIONS_SHOWN) console.log(`         and ${violations.length - VIOLATIONS_SHOWN} more`);
  }
  for (const line of describeTimes(evidence.faults)) console.log(line);
  for (const kind of evidence.leftOut) console.log(`Left out: ${kind}.`);
  const failed = verdicts.filter(({ violations }) => violations.length > 0).length;
  console.log(`drill: ${verdicts.length - failed} passed, ${failed} failed`);
  return failed === 0;
}

/** Gives the exit status. */
export async function command(args: string[]): Promise<number> {
  let asked: ReturnType<typeof readArguments>;
  try {
    asked = readArguments(args);
  } catch (error) {
    console.error(`${messageOf(error)}\n${USAGE}`);
    return 2;
  }

  const folder = mkdtempSync(join(tmpdir(), 'nightloom-drill-'));
  const elapsed = () => `${Math.round(performance.now() / 1000)} s`;
  const say = (line: string) => console.error(`${elapsed().padStart(6)}  ${line}`);
  const load = () => `a load of ${loadavg()[0].toFixed(1)} on ${availableParallelism()} cores`;
  const interrupted = new Promise<never>((_, reject) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => reject(new Error('Interrupted.')));
  });
  const cleanups = [];
  let passed = false;
  try {
    say(`Seed ${asked.seed}: ${asked.faults} faults and ${asked.users} users, at ${load()}.`);
    const defer = (cleanup) => cleanups.push(cleanup);
    const evidence = await Promise.race([interrupted, drill({ ...asked, folder, defer, say, elapsed })]);
    writeFileSync(join(folder, 'evidence.json'), JSON.stringify(evidence));
    say(`Done, at ${load()}.`);
    passed = report(evidence);
  } catch (error) {
    console.error(error);
  }
  for (const cleanup of cleanups.reverse()) await Promise.allSettled([cleanup()]);
  if (passed && !asked.keep) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  else console.error(`The logs, the servers' data and the evidence are in ${folder}.`);
  return passed ? 0 : 1;
}
