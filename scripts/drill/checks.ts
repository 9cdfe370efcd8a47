import { DIGEST_KINDS, periodOf } from '../../platform/time/periods.ts';
import { DAY, MINUTE, SECOND } from '../../workflows/rules/duration.ts';
import { FAULT_KINDS, NAMED, TIMED_KILL } from './plan.ts';
import { DECOY } from './texts.ts';

const TAKEOVER_LIMIT_MS = 20 * SECOND;
const NAMING_LIMIT_MS = MINUTE;
/** In days, whatever the zone and the hour: a period is due this long after its end, and is caught up with for that long. */
const [SURELY_DUE, SURELY_CAUGHT_UP] = [3, { day: 12, week: 45, month: 55 }];

const groups = (items, keyOf) => {
  const grouped = new Map<string, any[]>();
  for (const item of items) grouped.set(keyOf(item), [...(grouped.get(keyOf(item)) ?? []), item]);
  return grouped;
};
const distinct = (items) => new Set(items.map(({ id }) => id)).size;
const seconds = (ms: number) => `${(ms / SECOND).toFixed(1)} s`;
const lacking = (lines, others) =>
  lines.filter(
    (
      (known) => (line) =>
        !known.has(line)
    )(new Set(others)),
  );

/**
 * Each gives its violations, and counts what it saw. A count of nought fails the check too: what was never exercised
 * has not been shown.
 */
export const CHECKS = {
  'Every kind of fault struck': ({ faults, leftOut }) => ({
    saw: Object.fromEntries(
      FAULT_KINDS.filter((kind) => !leftOut.includes(kind)).map((kind) => [
        kind,
        faults.filter((fault) => fault.kind === kind && fault.hit).length,
      ]),
    ),
    violations: [],
  }),

  // The watchdog counts only its alerts, and its work is to look.
  'Every job did work': ({ jobs, runs }) => ({
    saw: { jobs: jobs.length },
    violations: jobs
      .filter(
        (name) => !runs.some((run) => run.job === name && run.succeeded && (run.processed || name === 'watchdog')),
      )
      .map((name) => `${name} did nothing`),
  }),

  // A write that got no answer may have taken effect, even after a later one.
  'Every acknowledged write is there'({ journal, notes, things }) {
    const place = ({ user, key }) => `${user} ${key}`;
    const stored = new Map(notes.map((note) => [place(note), note.body]));
    const wrongNotes = [...groups(journal.notes, place)].filter(([at, writes]) => {
      const last = writes.findLast(({ acknowledged }) => acknowledged) ?? { body: null };
      const possible = [last, ...writes.filter(({ acknowledged }) => !acknowledged)];
      return !possible.some(({ body }) => body === (stored.get(at) ?? null));
    });
    const wrongThings = journal.things.flatMap(({ kind, user, text, acknowledged }) => {
      const found = things.filter(
        (each) => each.kind === kind && each.user === user && each.text.includes(text),
      ).length;
      return found > 1 || (acknowledged && found === 0) ? `${user} has the ${kind} "${text}" ${found} times` : [];
    });
    const count = (writes) => writes.filter(({ acknowledged }) => acknowledged).length;
    return {
      saw: { 'writes of notes': count(journal.notes), 'other writes': count(journal.things) },
      violations: [...wrongNotes.map(([at]) => `${at} is not as it was last written`), ...wrongThings],
    };
  },

  'Each graph equals one built from scratch': ({ graph, scratchGraph }) => ({
    saw: {
      'nodes and edges': graph.length,
      'edges from the model': graph.filter((line) => line.includes(',"model",')).length,
    },
    violations: [
      ...lacking(scratchGraph, graph).map((line) => `missing: ${line}`),
      ...lacking(graph, scratchGraph).map((line) => `left over: ${line}`),
    ],
  }),

  'Each period has one digest'({ notes, digests, now }) {
    const age = (day: string) => Math.floor((now - Date.parse(day)) / DAY);
    const written = notes.filter(({ source, duplicate }) => source === 'api' && !duplicate);
    const made = groups(digests, ({ user, kind, period }) => `${user} ${kind} ${period}`);
    const owed = Object.entries(DIGEST_KINDS).flatMap(([kind, { unit }]) =>
      written.flatMap(({ user, key, day }) => {
        const { name, lastDay } = periodOf(unit, day);
        const due = age(lastDay) >= SURELY_DUE && age(lastDay) <= SURELY_CAUGHT_UP[unit];
        return due ? { kind, key, name: `${user} ${kind} ${name}` } : [];
      }),
    );
    const periods = [...groups(owed, ({ name }) => name)];
    const violations = periods.flatMap(([name, sources]) => {
      const found = made.get(name) ?? [];
      if (found.length !== 1) return `${name} has ${found.length} digests`;
      if (found[0].stale) return `${name} is stale`;
      return sources.filter(({ key }) => !found[0].notes.includes(key)).map(({ key }) => `${name} lacks ${key}`);
    });
    const ofKind = (kind) => [kind, periods.filter(([, sources]) => sources[0].kind === kind).length];
    return { saw: Object.fromEntries(Object.keys(DIGEST_KINDS).map(ofKind)), violations };
  },

  'Each reminder and message has one inbox row'({ things, inbox }) {
    const [todos, messages] = ['todo', 'message'].map((kind) => things.filter((thing) => thing.kind === kind));
    const violations = [...todos, ...messages].flatMap(({ kind, user, text }) => {
      const rows = inbox.filter((row) => row.user === user && row.text.includes(text)).length;
      return rows === 1 ? [] : `${user}'s ${kind} "${text}" has ${rows} inbox rows`;
    });
    return { saw: { reminders: todos.length, messages: messages.length }, violations };
  },

  'Each task in a note has one todo'({ notes, tasks }) {
    const holders = notes.filter(({ key }) => key.startsWith('tasks/'));
    const violations = holders.flatMap(({ user, key }) => {
      const todos = tasks.filter((task) => task.user === user && task.note === key).length;
      return todos === 1 ? [] : `${user}'s ${key} has ${todos} todos`;
    });
    return { saw: { tasks: holders.length }, violations };
  },

  'An interrupted edit is made once, in the file and in its note': ({ edits, notes }) => ({
    saw: { edits: edits.length },
    violations: edits.flatMap(({ user, key, before, written, file }) => {
      if (file !== written || !file.endsWith(before)) return `${key} has become ${JSON.stringify(file)}`;
      return notes.some((note) => note.user === user && note.key === key && note.body === file)
        ? []
        : `${key} differs from its note`;
    }),
  }),

  'Each is delivered, under one id'({ inbox, delivered }) {
    const owed = inbox.filter(({ user }) => user.startsWith('user-'));
    const violations = owed.flatMap(({ user, id, text }) => {
      const copies = delivered.filter((each) => each.user === user && each.text === text);
      if (copies.length === 0) return `${user}'s notification ${id} was not delivered`;
      return copies.every((copy) => copy.id === id) ? [] : `${user}'s notification ${id} came under another id`;
    });
    return { saw: { notifications: owed.length, repeats: delivered.length - distinct(delivered) }, violations };
  },

  'Each renewal has one charge'({ things, ledger, charged }) {
    const renewals = things.filter(({ kind }) => kind === 'subscription');
    const violations = renewals.flatMap(({ user, text: way }) => {
      const entries = (kind) => ledger.filter((entry) => entry.user === user && entry.kind === kind).length;
      const taken = distinct(charged.filter((charge) => charge.user === user));
      const outside = Number(way === 'webhook');
      if (entries('charge') === 1 && entries('payment') === outside && taken === outside) return [];
      return `${user} paid by ${way}: ${entries('charge')} charges, ${entries('payment')} payments, taken ${taken} times`;
    });
    const by = (way) => renewals.filter(({ text }) => text === way).length;
    const repeats = charged.length - distinct(charged);
    return { saw: { 'by balance': by('balance'), 'by webhook': by('webhook'), repeats }, violations };
  },

  'Nothing is owed, stuck or set aside': ({ owed, setAside, problems, runs }) => ({
    saw: { 'items done': runs.reduce((sum, { processed }) => sum + processed, 0) },
    violations: [
      ...owed,
      ...setAside.map(({ job, step, user, code }) => `set aside: ${job}.${step} of ${user}, ${code}`),
      ...problems,
      ...runs.filter(({ rescued }) => rescued > 0).map(({ job, rescued }) => `${job}'s backstop rescued ${rescued}`),
    ],
  }),

  'No crash failed a run or used up an attempt': ({ blamed }) => ({
    saw: {},
    violations: blamed.map(({ job, step, error }) => `${job}.${step}: ${error}`),
  }),

  'No result stems from a failed call': ({ results, spoiled }) => ({
    saw: { results: results.length, 'spoiled calls': spoiled.hang + spoiled.fail + spoiled.babble },
    violations: results
      .filter(({ text }) => text.toLowerCase().includes(DECOY))
      .map(({ kind, text }) => `${kind}: ${JSON.stringify(text)}`),
  }),

  "No user's text is in a history or a log"({ histories, logs }) {
    const size = (places) => Math.ceil(places.reduce((sum, { bytes }) => sum + bytes, 0) / 1000);
    return {
      saw: {
        histories: histories.length,
        'with legible payloads': histories.filter(({ legible }) => legible).length,
        'kB of history': size(histories),
        'kB of logs': size(logs),
      },
      violations: [...histories, ...logs].flatMap(({ name, quote }) =>
        quote ? `${name}: ${JSON.stringify(quote)}` : [],
      ),
    };
  },

  'No process ended or refused by itself': ({ crashes, refusals }) => ({
    saw: {},
    violations: [...crashes, ...refusals],
  }),

  'Work goes again within 20 s of a death'({ faults }) {
    const timed = faults.filter(({ kind, takeoverMs }) => kind === TIMED_KILL && takeoverMs);
    return {
      saw: { 'timed kills': timed.length },
      violations: timed
        .filter(({ takeoverMs }) => takeoverMs > TAKEOVER_LIMIT_MS)
        .map(
          ({ held, takeoverMs, slowest }) => `${held.join(', ')} took ${seconds(takeoverMs)}, longest in ${slowest}`,
        ),
    };
  },

  'Health names each lasting fault within a minute'({ faults }) {
    const lasting = faults.filter(({ kind }) => NAMED.includes(kind));
    return {
      saw: { faults: lasting.length },
      violations: lasting
        .filter(({ namedMs }) => !(namedMs <= NAMING_LIMIT_MS))
        .map(({ kind }) => `${kind} was not named`),
    };
  },

  "Work goes on within 20 s of the last fault's end"({ faults }) {
    const probed = faults.filter(({ resumedMs }) => resumedMs);
    const late = (ms: number) => ms > TAKEOVER_LIMIT_MS;
    return {
      saw: { probes: probed.length },
      violations: [
        ...probed
          .filter(({ resumedMs }) => late(resumedMs))
          .map(({ kind, resumedMs, last }) => `after ${kind}, the ${last} took ${seconds(resumedMs)}`),
        ...takeoversAmidFaults(faults)
          .filter(({ ms }) => late(ms))
          .map(({ ms, slowest }) => `${slowest} was taken over after ${seconds(ms)}`),
      ],
    };
  },
};

/** For each death that other faults overlapped: the longest stretch without any fault in which its work still lay. */
function takeoversAmidFaults(faults): { ms: number; slowest: string }[] {
  return faults
    .filter(({ kind, takeoverMs }) => kind !== TIMED_KILL && takeoverMs)
    .map(({ diedAt, takeoverMs, slowest }) => {
      const takenAt = diedAt + takeoverMs;
      let [calmFrom, ms] = [diedAt, 0];
      for (const { beganAt, endedAt } of faults
        .filter(({ beganAt }) => beganAt < takenAt)
        .sort((a, b) => a.beganAt - b.beganAt)) {
        ms = Math.max(ms, beganAt - calmFrom);
        calmFrom = Math.max(calmFrom, endedAt);
      }
      return { ms: Math.max(ms, takenAt - calmFrom), slowest };
    });
}

export function judge(evidence) {
  return Object.entries(CHECKS).map(([name, check]) => {
    const { saw, violations } = check(evidence);
    const unseen = Object.keys(saw).filter((what) => saw[what] === 0);
    return { name, saw, violations: [...violations, ...unseen.map((what) => `never exercised: ${what}`)] };
  });
}

export function describeTimes(faults): string[] {
  const kinds = {
    'Takeover after a kill alone': faults.map(({ kind, takeoverMs }) => kind === TIMED_KILL && takeoverMs),
    'Takeover amid other faults, from the death': faults.map(
      ({ kind, takeoverMs }) => kind !== TIMED_KILL && takeoverMs,
    ),
    "New work done, from the last fault's end": faults.map(({ resumedMs }) => resumedMs),
    'Named by health': faults.map(({ namedMs }) => namedMs),
  };
  return Object.entries<any>(kinds).flatMap(([what, all]) => {
    const times = all.filter(Boolean).sort((a, b) => a - b);
    const figures = () => `median ${seconds(times[times.length >> 1])}, longest ${seconds(times.at(-1))}`;
    return times.length > 0 ? `${what}: ${figures()}, of ${times.length}.` : [];
  });
}
