import { expect, test } from 'vitest';
import { CHECKS, judge } from '../../scripts/drill/checks.ts';
import { FAULT_KINDS } from '../../scripts/drill/plan.ts';
import { DECOY } from '../../scripts/drill/texts.ts';

const user = 'user-1';
const digest = (kind, period) => ({ user, kind, period, stale: false, notes: ['a.md'] });
const write = (key, body, acknowledged = true) => ({ user, key, body, acknowledged });

/** The least that passes every check. */
const sound = (): any => ({
  now: Date.parse('2026-06-08T12:00Z'),
  faults: FAULT_KINDS.map((kind, index) => ({
    ...{ kind, hit: true, held: ['autotag.tag'], takeoverMs: 11_000, namedMs: 3000, resumedMs: 5000 },
    ...{ beganAt: index * 60_000, diedAt: index * 60_000, endedAt: index * 60_000 + 1000 },
  })),
  leftOut: [],
  tasks: [{ user, note: 'tasks/1.md' }],
  edits: [{ user, key: 'e.md', before: 'Tea.', written: '#tea Tea.', file: '#tea Tea.' }],
  jobs: ['autotag'],
  runs: [{ job: 'autotag', processed: 1, succeeded: true, rescued: 0 }],
  journal: {
    notes: [write('a.md', 'First.'), write('a.md', 'Second.'), write('b.md', 'Gone.'), write('b.md', null)],
    things: [{ kind: 'todo', user, text: 'Water it.', acknowledged: true }],
  },
  notes: [
    { user, key: 'a.md', body: 'Second.', day: '2026-05-31', source: 'api', duplicate: false },
    { user, key: 'tasks/1.md' },
    { user, key: 'e.md', body: '#tea Tea.' },
  ],
  things: [
    { kind: 'todo', user, text: 'Water it.' },
    { kind: 'message', user, text: 'Good night.' },
    { kind: 'subscription', user: 'payer-1', text: 'webhook' },
    { kind: 'subscription', user: 'payer-2', text: 'balance' },
  ],
  graph: ['["a.md","mentions","entity:tea","model",[]]'],
  scratchGraph: ['["a.md","mentions","entity:tea","model",[]]'],
  digests: [
    ...['review', 'summary'].flatMap((end) => [
      digest(`daily-${end}`, '2026-05-31'),
      digest(`weekly-${end}`, '2026-W22'),
    ]),
    digest('monthly-summary', '2026-05'),
  ],
  inbox: ['Water it.', 'Good night.'].map((text, id) => ({ user, id, text })),
  delivered: [0, 0, 1].map((id) => ({ user, id, text: ['Water it.', 'Good night.'][id] })),
  ledger: [...['payment', 'charge'].map((kind) => ({ user: 'payer-1', kind })), { user: 'payer-2', kind: 'charge' }],
  charged: [1, 2].map(() => ({ user: 'payer-1', id: 'key' })),
  results: [{ kind: 'tag', text: 'tea' }],
  spoiled: { hang: 1, fail: 1, babble: 1 },
  histories: [{ name: 'job:autotag', legible: true, bytes: 10, quote: null }],
  logs: [{ name: 'api.log', bytes: 10, quote: null }],
  ...{ owed: [], setAside: [], problems: [], blamed: [], crashes: [], refusals: [] },
});

const faultOf = (evidence, name) => evidence.faults.find(({ kind }) => kind === name);

function failuresAfter(change) {
  const evidence = sound();
  change(evidence);
  return judge(evidence).flatMap(({ name, violations }) => (violations.length > 0 ? name : []));
}

const BREAKS: Record<keyof typeof CHECKS, Record<string, (evidence) => unknown>> = {
  'Every kind of fault struck': {
    'one never fired': (e) => e.faults.shift(),
    'one met nothing': (e) => (e.faults[0].hit = false),
  },
  'Every job did work': {
    'one never ran': (e) => e.jobs.push('blog'),
    'one never succeeded': (e) => (e.runs[0].succeeded = false),
  },
  'Every acknowledged write is there': {
    'an edit is lost': (e) => (e.notes[0].body = 'First.'),
    'a note is lost': (e) => e.journal.notes.push(write('c.md', 'New.')),
    'a deleted note is back': (e) => e.notes.push({ user, key: 'b.md', body: 'Gone.' }),
    'a feed entry is lost': (e) => e.journal.things.push({ kind: 'entry', user, text: 'News.', acknowledged: true }),
    'a todo is doubled': (e) => e.things.push(e.things[0]),
    'nothing was written': (e) => (e.journal.notes = []),
  },
  'Each graph equals one built from scratch': {
    'an edge is missing': (e) => e.scratchGraph.push('["tag:tea"]'),
    'an edge is left over': (e) => e.graph.push('["tag:tea"]'),
    'both are empty': (e) => Object.assign(e, { graph: [], scratchGraph: [] }),
  },
  'Each period has one digest': {
    'one has none': (e) => e.digests.pop(),
    'one has two': (e) => e.digests.push(e.digests[0]),
    'one is stale': (e) => (e.digests[0].stale = true),
    'one lacks a note': (e) => (e.digests[0].notes = []),
    'none was due': (e) => (e.notes[0].day = '2026-06-08'),
  },
  'Each reminder and message has one inbox row': {
    'one has none': (e) => e.inbox.pop(),
    'one has two': (e) => e.inbox.push(e.inbox[0]),
    'there was no message': (e) => e.things.splice(1, 1),
  },
  'Each task in a note has one todo': {
    'one has none': (e) => e.tasks.pop(),
    'one has two': (e) => e.tasks.push(e.tasks[0]),
  },
  'An interrupted edit is made once, in the file and in its note': {
    'it is made twice': (e) => (e.edits[0].file = '#tea #tea Tea.'),
    'the note lacks it': (e) => (e.notes[2].body = 'Tea.'),
  },
  'Each is delivered, under one id': {
    'one never came': (e) => e.delivered.pop(),
    'a repeat has another id': (e) => e.delivered.push({ ...e.delivered[0], id: 7 }),
    'none was repeated': (e) => e.delivered.shift(),
  },
  'Each renewal has one charge': {
    'one has none': (e) => e.ledger.pop(),
    'one has two': (e) => e.ledger.push(e.ledger[1]),
    'the money is taken twice': (e) => e.charged.push({ user: 'payer-1', id: 'another' }),
    'a balance and a card both pay': (e) => e.charged.push({ user: 'payer-2', id: 'another' }),
    'there was no renewal': (e) => e.things.splice(2),
  },
  'Nothing is owed, stuck or set aside': {
    'a run is open': (e) => e.owed.push('open run: job:autotag'),
    'an item is set aside': (e) => e.setAside.push({ job: 'autotag', step: 'tag', user, code: 'timeout' }),
    'the health report has a problem': (e) => e.problems.push('A workflow is stuck.'),
    'a wake-up was lost': (e) => (e.runs[0].rescued = 1),
  },
  'No crash failed a run or used up an attempt': {
    'one did': (e) => e.blamed.push({ job: 'rss', step: 'poll', error: 'Too slow.' }),
  },
  'No result stems from a failed call': {
    'one does': (e) => e.results.push({ kind: 'entity', text: DECOY.toUpperCase() }),
    'no call failed': (e) => (e.spoiled = { hang: 0, fail: 0, babble: 0 }),
  },
  "No user's text is in a history or a log": {
    'a history has some': (e) => (e.histories[0].quote = DECOY),
    'a log has some': (e) => (e.logs[0].quote = DECOY),
    'no payload could be read': (e) => (e.histories[0].legible = false),
    'no history was read': (e) => (e.histories = []),
  },
  'No process ended or refused by itself': {
    'one ended': (e) => e.crashes.push('api ended by itself'),
    'one refused': (e) => e.refusals.push('PUT gave 500'),
  },
  'Work goes again within 20 s of a death': {
    'it took longer': (e) => (faultOf(e, 'timed-kill').takeoverMs = 20_001),
    'it never did': (e) => (faultOf(e, 'timed-kill').takeoverMs = Infinity),
    'none was timed': (e) => (faultOf(e, 'timed-kill').takeoverMs = undefined),
  },
  'Health names each lasting fault within a minute': {
    'one was never named': (e) => (faultOf(e, 'locked-row').namedMs = Infinity),
    'one was not looked for': (e) => (faultOf(e, 'full-disk').namedMs = undefined),
  },
  "Work goes on within 20 s of the last fault's end": {
    'new work waited': (e) => (faultOf(e, 'full-disk').resumedMs = 20_001),
    'held work lay through a calm': (e) => (faultOf(e, 'kill-worker').takeoverMs = 61_000),
  },
};

test('sound evidence passes, whether or not a write that got no answer took effect', () => {
  expect(failuresAfter(() => {})).toEqual([]);
  expect(failuresAfter((e) => e.journal.notes.push(write('a.md', 'Lost.', false)))).toEqual([]);
  expect(failuresAfter((e) => (e.journal.notes[1].acknowledged = false))).toEqual([]);
});

test.each(Object.keys(CHECKS))('this check can fail, and alone: %s', (name) => {
  for (const [what, change] of Object.entries(BREAKS[name])) expect(failuresAfter(change), what).toEqual([name]);
});
