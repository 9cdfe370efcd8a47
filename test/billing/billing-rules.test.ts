import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { requestCharge } from '../../features/billing/charge-webhook.ts';
import { formatMoney } from '../../features/billing/money.ts';
import { declineNotice } from '../../features/billing/notices.ts';
import { INTERVALS } from '../../features/billing/periods.ts';
import {
  afterDecline,
  afterNoAnswer,
  afterPayment,
  granted,
  hastened,
  newSubscription,
  planAt,
} from '../../features/billing/subscription.ts';
import { DAY, HOUR, MINUTE } from '../../workflows/rules/duration.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { newWebhookSecret } from '../support/webhook-secret.ts';

const SEEDED = { seed: 21, numRuns: 300 };
const GRACE_MS = 7 * DAY;

const plus = (instant, ms) => new Date(Number(instant) + ms);
const paidUntil = (until, interval: any = 'month') =>
  granted(newSubscription('id', 'mei', { plan: 'pro', price: 900, currency: 'EUR', interval }, until), until);

const lastDayOf = (year, month) => new Date(Date.UTC(year, month + 1, 0)).getUTCDate();
/** Half of them are near the end of a month. */
const anchors = fc
  .tuple(fc.integer({ min: 2020, max: 2104 }), fc.nat(11), fc.oneof(fc.nat(3), fc.nat(27)), fc.nat(DAY - 1))
  .map(([year, month, back, ms]) => plus(Date.UTC(year, month, lastDayOf(year, month) - back), ms));
const intervals = fc.constantFrom(...INTERVALS);
const monthOf = (instant) => 12 * instant.getUTCFullYear() + instant.getUTCMonth();

function expectOnAnchor(instant, anchor) {
  const day = Math.min(anchor.getUTCDate(), lastDayOf(instant.getUTCFullYear(), instant.getUTCMonth()));
  expect([instant.getUTCDate(), Number(instant) % DAY]).toEqual([day, Number(anchor) % DAY]);
}

describe('periods', () => {
  test.each([
    ['month', '2026-01-31', ['2026-02-28', '2026-03-31', '2026-04-30', '2026-05-31']],
    ['month', '2027-12-30', ['2028-01-30', '2028-02-29', '2028-03-30']],
    ['year', '2028-02-29', ['2029-02-28', '2030-02-28', '2031-02-28', '2032-02-29']],
  ])('a %s from %s keeps its anchor', (interval, anchor, ends) => {
    let subscription = paidUntil(new Date(anchor), interval);
    for (const end of ends) {
      subscription = afterPayment(subscription, subscription.due_at);
      expect(subscription.paid_until).toEqual(new Date(end));
    }
  });

  test('paid in time or within two weeks, they follow on without a gap, whatever the intervals', () => {
    const payments = fc.array(fc.tuple(intervals, fc.integer({ min: -DAY, max: 14 * DAY })), { maxLength: 20 });
    const property = fc.property(anchors, payments, (anchor, all) => {
      let last = paidUntil(anchor);
      for (const [interval, lateMs] of all) {
        const next = afterPayment({ ...last, interval }, plus(last.paid_until, lateMs));
        expect(next.paid_from).toEqual(last.paid_until);
        expect(monthOf(next.paid_until) - monthOf(next.paid_from)).toBe(interval === 'year' ? 12 : 1);
        expect(next.due_at).toEqual(plus(next.paid_until, -24 * HOUR));
        expectOnAnchor(next.paid_until, anchor);
        last = next;
      }
    });
    fc.assert(property, SEEDED);
  });

  test('after any downtime one payment catches up, keeps the anchor, and buys no month that was missed', () => {
    const downtimes = fc.oneof(fc.nat(70 * 24), fc.nat(3000 * 24)).map((hours) => hours * HOUR);
    const property = fc.property(anchors, intervals, downtimes, (anchor, interval, downMs) => {
      const now = plus(anchor, downMs);
      expect(planAt(paidUntil(anchor), now)).toBe('pro');
      const { paid_from, paid_until, due_at } = afterPayment(paidUntil(anchor, interval), now);
      expect(paid_from >= anchor).toBe(true);
      expect(Math.abs(Number(now) - Number(paid_from))).toBeLessThanOrEqual(15.5 * DAY);
      expect(Number(due_at) - Number(now)).toBeGreaterThan(11 * DAY);
      for (const boundary of [paid_from, paid_until]) expectOnAnchor(boundary, anchor);
    });
    fc.assert(property, SEEDED);
  });

  test('a new plan begins with its period, though it is paid for a day ahead', () => {
    const end = new Date('2026-03-31');
    const paid = afterPayment({ ...paidUntil(end), plan: 'basic' }, plus(end, -DAY));
    expect([-1, 0].map((ms) => planAt(paid, plus(end, ms)))).toEqual(['pro', 'basic']);
    expect([-1, 0].map((ms) => planAt({ ...paid, renews: false }, plus(paid.paid_until, ms)))).toEqual([
      'basic',
      'free',
    ]);
  });
});

describe('the grace', () => {
  /** Declines every try. The nth comes `lateMs[n]` after it was due. */
  function declines(end, lateMs: number[]) {
    const tries = [];
    for (let subscription = paidUntil(end); !subscription.ended; ) {
      const now = plus(subscription.due_at, lateMs[tries.length] ?? 0);
      subscription = afterDecline(subscription, 'No.', GRACE_MS, now);
      tries.push({ now, subscription });
    }
    return tries;
  }

  test('has a try each day until it ends, and three notices', () => {
    const end = new Date('2026-03-31T10:00Z');
    const tries = declines(end, []);
    expect(tries.map(({ now }) => (now - Number(end)) / DAY)).toEqual([-1, 0, 1, 2, 3, 4, 5, 6, 7]);
    expect(tries.map(({ now, subscription }) => planAt(subscription, now))).toEqual([...Array(8).fill('pro'), 'free']);
    const notices = new Map(
      tries.map(({ subscription }) => declineNotice(subscription, 'UTC')).map((n) => [n.key, n.text]),
    );
    expect([...notices.values()]).toEqual([
      expect.stringContaining('each day until 7 April 2026, 10:00 UTC'),
      expect.stringContaining('last try is on 7 April 2026, 10:00 UTC'),
      expect.stringContaining('You are on the free plan'),
    ]);
  });

  test('is shortened by no outage', () => {
    const outages = fc.array(
      fc.oneof(
        fc.nat(MINUTE),
        fc.nat(200 * 24).map((hours) => hours * HOUR),
      ),
    );
    const property = fc.property(anchors, outages, (end, lateMs) => {
      const tries = declines(end, lateMs);
      expect(tries.length).toBeGreaterThanOrEqual(8);
      expect(tries.length).toBeLessThanOrEqual(9);
      expect(tries.at(-1).now >= plus(end, GRACE_MS)).toBe(true);
    });
    fc.assert(property, SEEDED);
  });

  test('is neither used up nor stretched by tries that the user asks for', () => {
    const end = new Date('2026-03-31');
    let [subscription, now] = [paidUntil(end), plus(end, -DAY)];
    for (; !subscription.ended; now = plus(now, 10 * MINUTE)) {
      subscription = hastened(afterDecline(subscription, 'No.', GRACE_MS, now), now);
    }
    expect(now).toEqual(plus(end, GRACE_MS + 10 * MINUTE));
  });

  test('does not begin with an unknown outcome, which backs off to an hour and obeys Retry-After', () => {
    const now = new Date('2026-03-31');
    const unsure = (unanswered, retryAfterMs?) =>
      afterNoAnswer({ ...paidUntil(now), unanswered }, { error: 'Silence.', retryAfterMs }, MINUTE, now);
    expect(
      [unsure(0), unsure(1), unsure(900), unsure(0, DAY)].map(({ ask_at }) => Number(ask_at) - Number(now)),
    ).toEqual([MINUTE, 2 * MINUTE, HOUR, DAY]);
    expect(unsure(900)).toMatchObject({ attempt: 1, ended: false, grace_ends_at: null });
  });
});

test.each([
  [900, 'EUR', '9.00 EUR'],
  [-5, 'USD', '-0.05 USD'],
  [900, 'JPY', '900 JPY'],
  [900, 'KWD', '0.900 KWD'],
])('%i minor units of %s are %s', (amount, currency, text) => {
  expect(formatMoney(amount, currency)).toBe(text);
});

test.each([
  [200, '{"status":"paid","reference":"ch_1"}', { status: 'paid', reference: 'ch_1' }],
  [201, '\ufeff{"status":"paid","reference":{}}', { status: 'paid', reference: null }],
  [200, '{"status":"paid"}', { status: 'paid', reference: null }],
  [
    402,
    '{"status":"declined","reason":"No\\u0000 funds."}',
    { status: 'declined', reason: expect.stringMatching(/^No[^\0]*funds/) },
  ],
  [200, '{"status":"declined"}', { status: 'declined' }],
  [200, '', { status: 'unknown' }],
  [200, '<html>Welcome</html>', { status: 'unknown' }],
  [202, '{"status":"pending"}', { status: 'unknown', retryAfterMs: 30_000 }],
  [402, '', { status: 'unknown' }],
  [402, '{"status":"paid"}', { status: 'unknown' }],
  [500, '{"status":"declined"}', { status: 'unknown' }],
  [200, ' '.repeat(70_000), { status: 'unknown', error: expect.stringContaining('limit') }],
])("the webhook's answer %# is read for what it says", async (status, body, read) => {
  const { url } = await loopbackServer((response) => response.writeHead(status, { 'retry-after': '30' }).end(body));
  const charge: any = { key: 'billing:id:1' };
  const answer = await requestCharge({ url, secret: newWebhookSecret() }, charge, new AbortController().signal);
  expect(answer).toMatchObject(read);
});
