import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { HOUR } from '../../workflows/rules/duration.ts';
import { until, whenFinished } from './servers.ts';
import { newWebhookSecret } from './webhook-secret.ts';

export const PRO = { price: 900, currency: 'EUR', interval: 'month' };

/**
 * A payment system that keeps the contract of docs/billing.md. A user's script gets the number of their request and
 * gives the answer, as `[status, body]`, or nothing to drop the connection. Only its `take()` moves money.
 */
export async function paymentSystem() {
  const secret = newWebhookSecret();
  const requests = [];
  const taken = new Map();
  const scripts = {};
  const asked = (user) => requests.filter((request) => request.user === user);

  const server = createServer(async (incoming, response) => {
    const headers = incoming.headers as Record<string, string>;
    const { type, data } = new Webhook(secret).verify(await text(incoming), headers) as any;
    requests.push({ type, ...data, ids: [headers['webhook-id'], headers['idempotency-key']] });
    function take() {
      taken.set(data.key, data);
      return [200, { status: 'paid', reference: `receipt-${data.user}` }];
    }
    const answer = await (scripts[data.user] ?? take)(asked(data.user).length, take);
    if (answer) response.writeHead(answer[0]).end(JSON.stringify(answer[1]));
    else response.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  whenFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/charge`;
  return {
    env: { NIGHTLOOM_CHARGE_WEBHOOK_URL: url, NIGHTLOOM_CHARGE_WEBHOOK_SECRET: secret },
    scripts: scripts as Record<string, (nth: number, take: () => unknown) => any>,
    asked,
    takenFrom: (user) => [...taken.values()].filter((charge) => charge.user === user).map(({ amount }) => amount),
  };
}

export const DECLINED = [402, { status: 'declined', reason: 'The card has expired.' }];

/** A new user, and their billing over HTTP. */
export async function customer({ http }, name) {
  const call = (method, path, body?) => http(method, `/v1/users/${name}${path}`, body);
  async function must(method, path, body?) {
    const answer = await call(method, path, body);
    if (answer.status >= 300) throw new Error(answer.body.detail);
    return answer.body;
  }
  await must('PUT', '');
  const billing = () => must('GET', '/billing');
  const ledger = async () => (await must('GET', '/ledger')).items.reverse();
  const entries = async () => (await ledger()).map(({ kind, amount }) => `${kind} ${amount}`);
  return {
    call,
    billing,
    ledger,
    entries,
    inbox: async () => (await must('GET', '/notifications')).items.reverse().map(({ text }) => text),
    credit: (amount, key = String(Math.random())) => must('POST', '/credits', { amount, currency: 'EUR', key }),
    subscribe: (plan = 'pro') => must('PUT', '/subscription', { plan }),
    cancel: () => must('DELETE', '/subscription'),
    /** Has the plan until this many hours from now, and gives the key of its renewal. */
    async paidFor(hours) {
      const until = new Date(Date.now() + hours * HOUR).toISOString();
      return `billing:${(await must('POST', '/subscription/grant', { plan: 'pro', until })).subscription.id}:1`;
    },
    becomes: (status) => until(`${name} is ${status}`, async () => (await billing()).subscription.status === status),
    charged: () => until(`${name} is charged`, async () => (await ledger()).find(({ kind }) => kind === 'charge')),
  };
}

/** The outcome of a renewal's workflow, which may not have begun yet. */
export const outcomeOf = ({ client }, key) =>
  until(`${key} has ended`, async () => (await client.workflow.getHandle(key).result()).outcome);
