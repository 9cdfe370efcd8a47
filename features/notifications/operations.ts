import { randomUUID } from 'node:crypto';
import type { Services } from '../../activities/services.ts';
import { requireUser } from '../../platform/db/users.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { notifierFor } from './channels/channels.ts';
import { DeliveryError } from './channels/notifier.ts';
import { channelsOf, pendingChannels } from './deliveries-store.ts';
import { SEND_LIMIT_MS } from './delivery.ts';
import type { Message } from './notification.ts';
import { addNotifications, listNotifications } from './store.ts';

const TEST_TEXT = 'This is a test notification from Nightloom.';

/** A null user is the operator. */
export async function readInbox(services: Services, user: string | null, query: ListQuery) {
  if (user !== null) await requireUser(services, user);
  const read = (before: number | undefined, limit: number) =>
    listNotifications(services.db, user, before ?? null, limit);
  return readList(query, idPlace, read, (notification) => notification.id);
}

/** It takes the way of any other notification. The answer names the channels that it is bound for. */
export async function sendTestNotification(services: Services, user: string | null) {
  if (user !== null) await requireUser(services, user);
  const sent = await services.db.transaction(async (tx) => {
    const [added] = await addNotifications(tx, [{ user, key: `test:${randomUUID()}`, level: 'info', text: TEST_TEXT }]);
    if (!added) throw new Problem('conflict', 'The test notification could not be added. Try again.');
    return { ...added, channels: await pendingChannels(tx, services.settings, added.id) };
  });
  services.nudge();
  return sent;
}

/** One attempt at each of a user's own channels, past the inbox and the queue. */
export async function checkChannels(services: Services, user: string) {
  await requireUser(services, user);
  const message: Message = { id: randomUUID(), level: 'info', text: TEST_TEXT, createdAt: new Date(), user, job: null };
  const results = (await channelsOf(services.db, user)).map(async (destination) => {
    const { channel } = destination;
    try {
      await notifierFor(services.settings, destination).send(message, 0, AbortSignal.timeout(SEND_LIMIT_MS));
      return { channel, error: null };
    } catch (error) {
      if (error instanceof DeliveryError) return { channel, error: error.message };
      throw error;
    }
  });
  return { items: await Promise.all(results), next: null };
}
