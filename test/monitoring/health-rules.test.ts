import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { WorkerSpan } from '../../activities/store/uptime.ts';
import type { Facts, JobFacts, Work } from '../../features/monitoring/health/facts.ts';
import { judge } from '../../features/monitoring/health/rules.ts';
import { awakeTime } from '../../platform/time/awake-time.ts';
import { DAY, HOUR, MINUTE } from '../../workflows/rules/duration.ts';

const NOW = Date.UTC(2026, 2, 2);
const LIMITS = { outboxMs: 10 * MINUTE, wakeupMs: 10 * MINUTE, modelMs: 30 * MINUTE, rescueMs: 2 * HOUR };
const QUIET = { progressAt: null, deferredAt: null, code: null, failure: null };
const seeded = { seed: 7, numRuns: 200 };

const ago = (ms: number) => new Date(NOW - ms);
const span = (given: Partial<WorkerSpan> = {}): WorkerSpan => ({
  ...{ from: NOW - 30 * DAY, to: NOW, jobs: ['a', 'b'], scheduler: true, live: true },
  ...given,
});
const work = (given: Partial<Work> = {}): Work => ({ ...QUIET, dueAt: ago(3 * HOUR), model: null, ...given });
const job = (given: Partial<JobFacts> = {}): JobFacts => ({
  ...{ ...QUIET, name: 'a', lane: given.name ?? 'a', periodMs: HOUR, createdAt: ago(30 * DAY), running: false },
  ...{ punctual: false, setAside: 0 },
  ...{ lastSuccessAt: ago(MINUTE), excusedAt: null, workedAt: null, oldestWakeupAt: null },
  ...{ schedule: 'active', work: [], stuck: [], ...given },
});
const late = (given: Partial<JobFacts> = {}) => job({ lastSuccessAt: ago(3 * HOUR), ...given });

function judged(given: Partial<Facts>) {
  const facts: Facts = {
    ...{ spans: [span()], temporalAnswers: true, jobs: [job()], outbox: { rows: 0, oldestAt: null } },
    ...{ brokenTriggers: [], rescuedAt: null, modelPaused: false, absences: [], fullDisk: null, vaults: [] },
    ...{ tables: [], ...given },
  };
  const judgement = judge(facts, LIMITS);
  return { ...judgement, keys: judgement.problems.map(({ key }) => key) };
}

test('awake time counts each moment once, however many processes were awake in it', () => {
  const moment = fc.nat(60);
  const spans = fc.array(fc.tuple(moment, moment).map(([from, length]) => ({ from, to: from + length })));
  fc.assert(
    fc.property(spans, moment, (all, since) => {
      const moments = Array.from({ length: 120 }, (_, at) => at);
      const awake = moments.filter((at) => at >= since && all.some(({ from, to }) => from <= at && at < to));
      expect(awakeTime(all)(since)).toBe(awake.length);
    }),
    seeded,
  );
});

test('no length of sleep raises a problem', () => {
  fc.assert(
    fc.property(fc.integer({ min: 5 * MINUTE, max: 29 * DAY }), (sleptMs) => {
      const before = ago(sleptMs + MINUTE);
      const { keys } = judged({
        spans: [span({ to: NOW - sleptMs, live: false }), span({ from: NOW - MINUTE })],
        jobs: [job({ lastSuccessAt: before, oldestWakeupAt: before, work: [work({ dueAt: before, model: 'm' })] })],
        outbox: { rows: 1, oldestAt: before },
        absences: [{ model: 'm', code: 'model_unreachable', reason: '', since: before }],
      });
      expect(keys).toEqual([]);
    }),
    seeded,
  );
});

describe('a job that has not succeeded', () => {
  test('is overdue after twice its period, and not before', () => {
    expect(judged({ jobs: [job({ lastSuccessAt: ago(2 * HOUR) })] })).toMatchObject({ keys: [], undecided: [] });
    expect(judged({ jobs: [job({ lastSuccessAt: ago(2 * HOUR + 1) })] }).keys).toEqual(['job-overdue:a']);
  });

  test('is counted from when it was added, if it never has', () => {
    expect(judged({ jobs: [job({ lastSuccessAt: null, createdAt: ago(HOUR) })] }).keys).toEqual([]);
    expect(judged({ jobs: [job({ lastSuccessAt: null })] }).keys).toEqual(['job-overdue:a']);
  });

  test('is one problem, though its backlog ages too', () => {
    expect(judged({ jobs: [late({ work: [work()] })] })).toMatchObject({
      keys: ['job-overdue:a'],
      undecided: ['backlog-ageing:a'],
    });
  });

  test('is well while a long run makes progress, and overdue once that run hangs', () => {
    const running = (at: Date) => [late({ running: true, workedAt: at, work: [work({ progressAt: at })] })];
    expect(judged({ jobs: running(ago(MINUTE)) })).toMatchObject({ keys: [], undecided: [] });
    expect(judged({ jobs: running(ago(2.5 * HOUR)) }).keys).toEqual(['job-overdue:a']);
  });

  const ahead = job({ name: 'b', lane: 'a', running: true, workedAt: ago(MINUTE) });
  test.each<[string, Partial<Facts>]>([
    ['it is paused', { jobs: [late({ schedule: 'paused' })] }],
    ['its pause has just ended', { jobs: [late({ excusedAt: ago(5 * MINUTE) })] }],
    ['its runs are deferred for the model', { jobs: [late({ deferredAt: ago(15 * MINUTE) })] }],
    ['it waits for a long run in its lane', { jobs: [late(), ahead] }],
    ['the scheduler is now off', { jobs: [late()], spans: [span({ live: false }), span({ scheduler: false })] }],
    ['no process serves it now', { jobs: [late()], spans: [span({ live: false }), span({ jobs: ['b'] })] }],
  ])('is neither at fault nor recovered when %s', (_, facts) => {
    const { keys, undecided } = judged(facts);
    expect(keys).toEqual([]);
    expect(undecided).toContain('job-overdue:a');
  });

  test('is not excused by its lane when its own runs fail', () => {
    expect(judged({ jobs: [late({ failure: 'No.' }), ahead] }).keys).toEqual(['job-overdue:a']);
  });

  test('is not charged for the time in which the scheduler was off', () => {
    const spans = [span({ scheduler: false, live: false }), span({ from: NOW - MINUTE })];
    expect(judged({ jobs: [late()], spans }).keys).toEqual([]);
  });

  test('is still shown when the workers have stopped since', () => {
    expect(judged({ jobs: [late()], spans: [span({ live: false })] }).keys).toEqual(['no-worker', 'job-overdue:a']);
  });
});

test("one user's standing work ages the backlog, however well the others' moves", () => {
  const moving = work({ progressAt: ago(MINUTE) });
  const deferred = work({ deferredAt: ago(MINUTE) });
  expect(judged({ jobs: [job({ work: [moving, deferred] })] }).keys).toEqual([]);
  expect(judged({ jobs: [job({ work: [moving, work()] })] }).keys).toEqual(['backlog-ageing:a']);
});

test('what could not be checked is undecided', () => {
  const unknown = job({ schedule: undefined, stuck: undefined, work: undefined });
  const { keys, undecided } = judged({ temporalAnswers: false, jobs: [unknown] });
  expect(keys).toEqual(['temporal-away']);
  expect(undecided).toEqual(expect.arrayContaining(['schedule-gone:a', 'workflow-stuck:a', 'backlog-ageing:a']));
});

test('a full disk is the one problem, whatever it has stopped', () => {
  const { keys, undecided } = judged({ fullDisk: { folder: '/data' }, temporalAnswers: false, spans: [] });
  expect([keys, undecided]).toEqual([['disk-full'], ['no-worker', 'temporal-away']]);
});

test('a pause is a problem only for a punctual job, and is not taken for over while it cannot be checked', () => {
  const jobs = [job({ schedule: 'paused', punctual: true }), job({ name: 'b', schedule: 'paused' })];
  expect(judged({ jobs }).keys).toEqual(['job-paused:a']);
  expect(judged({ jobs: [job({ schedule: undefined, punctual: true })] }).undecided).toContain('job-paused:a');
});

test('a Schedule is missed only where a scheduler should have made it', () => {
  const jobs = [job({ schedule: 'gone' })];
  expect(judged({ jobs }).keys).toEqual(['schedule-gone:a']);
  expect(judged({ jobs, spans: [span({ scheduler: false })] }).keys).toEqual([]);
});

test('wake-ups age only for a job that some process serves', () => {
  const jobs = [job({ oldestWakeupAt: ago(HOUR) })];
  expect(judged({ jobs }).keys).toEqual(['wakeups-ageing']);
  expect(judged({ jobs, spans: [span({ jobs: ['b'] })] }).keys).toEqual([]);
});

describe('the model', () => {
  const waiting = (code: string, given: Partial<Work> = {}) =>
    ['a', 'b'].map((name) => {
      const deferral = { code, deferredAt: ago(MINUTE) };
      return late({ name, ...deferral, work: [work({ model: 'm', ...deferral, ...given })] });
    });
  const away = (ms: number, code = 'model_unreachable') => [
    { model: 'm', code, reason: 'Run: ollama pull m', since: ago(ms) },
  ];

  test('is one problem for all jobs once it has been away for long', () => {
    expect(judged({ jobs: waiting('model_missing'), absences: away(29 * MINUTE) }).keys).toEqual([]);
    expect(judged({ jobs: waiting('model_missing'), absences: away(3 * HOUR) }).problems).toMatchObject([
      { key: 'model-away:m', mend: 'Run: ollama pull m' },
    ]);
  });

  test.each(['model_missing', 'model_refused', 'model_failing'])('is a problem at once for %s', (code) => {
    expect(judged({ jobs: waiting(code), absences: away(0, code) }).keys).toEqual(['model-away:m']);
  });

  test('is not missed while it is paused, or while no work needs it', () => {
    const paused = judged({ jobs: waiting('model_paused'), absences: away(DAY), modelPaused: true });
    expect(paused.keys).toEqual([]);
    expect(paused.undecided).toContain('model-away:m');
    expect(judged({ absences: away(DAY) })).toMatchObject({ keys: [], undecided: [] });
  });

  test('is one problem when its queue serves nobody, and none when it is only busy', () => {
    expect(judged({ jobs: waiting('model_overloaded') }).keys).toEqual(['model-queue-stalled']);
    expect(judged({ jobs: waiting('model_overloaded', { progressAt: ago(MINUTE) }) }).keys).toEqual([]);
  });
});
