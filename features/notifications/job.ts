import { defineJob, type Job, type StepContext } from '../../activities/job.ts';
import { recordFailure } from '../../activities/store/failures.ts';
import { explainRun } from '../../activities/store/runs.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { DAY } from '../../workflows/rules/duration.ts';
import type { Item } from '../../workflows/rules/run.ts';
import { notifierFor } from './channels/channels.ts';
import { DeliveryError } from './channels/notifier.ts';
import {
  ATTEMPT_MARKS,
  type Delivery,
  dropAttemptMarks,
  dropDeliveries,
  dueDeliveries,
  findDelivery,
  recordDelivered,
  recordPartSent,
  recordRetry,
  unwantedDeliveries,
} from './deliveries-store.ts';
import { INBOX_AGE_MS, retryOf, SEND_LIMIT_MS, SET_ASIDE_AGE_MS } from './delivery.ts';
import { DELIVERY_JOB, type Message } from './notification.ts';
import { deleteNotification, expiredNotifications, findMessage, pruneNotifications, unparsedSources } from './store.ts';

const SEND = 'send';

export const notificationDelivery: Job = defineJob({
  name: DELIVERY_JOB,
  summary: 'Sends notifications to the webhooks, Telegram chats and desktop that are set up, and prunes the inbox.',
  triggers: { every: 'sweep', startup: true },
  punctual: true,
  supports: 'all',

  steps: [
    {
      name: 'drop',
      executor: 'sql',
      due: ({ settings }) => unwantedDeliveries(settings, SET_ASIDE_AGE_MS),
      run: (_, { settings, commit }) =>
        commit(async (tx) => {
          await dropDeliveries(tx, settings, SET_ASIDE_AGE_MS);
          return { processed: 0 };
        }),
    },
    {
      // An item is one attempt at one part.
      name: SEND,
      executor: 'network',
      // What has been sent must be recorded, even if another message has come to the head of the queue.
      keyedByInput: true,
      due: ({ settings, explicit, run }) => dueDeliveries(settings, explicit ? (run?.started_at ?? new Date()) : null),

      async run(item, context) {
        const delivery = await findDelivery(context.db, context.settings, item);
        if (!delivery) return;
        try {
          await sendNextPart(delivery, context);
        } catch (error) {
          if (!(error instanceof DeliveryError)) throw error;
          await recordRefusal(item, delivery, error, context);
        }
      },
    },
    {
      name: 'forget',
      executor: 'sql',
      due: () => ATTEMPT_MARKS,
      run: (_, { commit }) =>
        commit(async (tx) => {
          await dropAttemptMarks(tx);
          return { processed: 0 };
        }),
    },
    {
      name: 'prune',
      executor: 'sql',
      due: () => expiredNotifications(INBOX_AGE_MS),
      run: (_, { commit }) => commit(async (tx) => ({ pruned: await pruneNotifications(tx, INBOX_AGE_MS) })),
    },
  ],
});

/** A note that was edited a moment ago may say `index_only` in its front matter, and what is sent is beyond reach. */
async function readMessage(
  { notificationId, user }: Delivery,
  { services }: StepContext,
): Promise<Message | undefined> {
  const { db, parser } = services;
  const keys = await unparsedSources(db, notificationId);
  if (keys.length > 0) {
    await drainOutbox(db);
    await parser.catchUp({ user, keys });
    if ((await unparsedSources(db, notificationId)).length > 0) {
      throw new DeliveryError('unparsed', 'A note that it was made from has yet to be parsed.', { permanent: false });
    }
  }
  return findMessage(db, notificationId);
}

async function sendNextPart(delivery: Delivery, context: StepContext): Promise<unknown> {
  const { settings, services, signal, commit } = context;
  const message = await readMessage(delivery, context);
  if (!message) return commit((tx) => deleteNotification(tx, delivery.notificationId));

  const notifier = notifierFor(settings, delivery);
  const left = notifier.parts(message) - delivery.partsSent;
  const limit = services.clock.limit(SEND_LIMIT_MS, () => new DOMException('No answer.', 'TimeoutError'));
  try {
    if (left > 0) await notifier.send(message, delivery.partsSent, AbortSignal.any([signal, limit.signal]));
  } finally {
    limit.clear();
  }
  return commit((tx) => (left > 1 ? recordPartSent(tx, delivery) : recordDelivered(tx, delivery)));
}

/** It is not thrown, since the usual backoff gives up within minutes and knows nothing of Retry-After. */
async function recordRefusal(item: Item, delivery: Delivery, error: DeliveryError, context: StepContext) {
  const { db, settings, services, run, recipe, commit } = context;
  const { code, message } = error;
  const retry = retryOf(delivery, error, settings.retryDelayMs);
  await commit(async (tx) => {
    await explainRun(tx, run.id, 'items_failed', message);
    return { processed: 0, failed: Number(await recordRetry(tx, delivery, retry)) };
  });
  const facts = { job: DELIVERY_JOB, item: item.id, code };
  if (!retry.setAside) return services.log.info(facts, 'A notification could not be sent. It will be tried again.');

  // This follows the commit, which forgives an item its failures. A crash between the two costs one more attempt.
  const now = await findDelivery(db, settings, item);
  if (!now?.setAside) return;
  const verdict = { attempts: now.failures, setAside: true, retryInMs: DAY, code, error: message };
  await recordFailure(db, { job: DELIVERY_JOB, step: SEND, recipe }, { ...item, inputHash: now.inputHash }, verdict);
  services.log.warn(facts, 'A notification was set aside. `nightloom set-aside` lists it.');
}
