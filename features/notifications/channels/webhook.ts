import { Webhook } from 'standardwebhooks';
import { postJson, rejection } from './http-delivery.ts';
import { DeliveryError, type Message, type Notifier } from './notifier.ts';

const PREFIX = 'whsec_';

export const WEBHOOK_SECRET_RULE = `A webhook's secret is ${PREFIX} followed by 24 to 64 random bytes in base64.`;

export function isWebhookSecret(secret: string): boolean {
  const key = Buffer.from(secret.slice(PREFIX.length), 'base64');
  return secret === PREFIX + key.toString('base64') && key.length >= 24 && key.length <= 64;
}

/** Receivers refuse old timestamps, so each attempt is signed anew. */
export function signedHeaders(secret: string, id: string, body: string): Record<string, string> {
  const now = new Date();
  return {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook(secret).sign(id, now, body),
  };
}

export interface WebhookSettings {
  url: string;
  secret: string;
  allowPrivate: boolean;
}

/** Posts a message as JSON, signed by Standard Webhooks. */
export function webhookNotifier({ url, secret, allowPrivate }: WebhookSettings): Notifier {
  return {
    parts: () => 1,
    async send(message, _part, signal) {
      if (!isWebhookSecret(secret)) throw new DeliveryError('bad_secret', WEBHOOK_SECRET_RULE, { permanent: true });
      const body = payload(message);
      const headers = signedHeaders(secret, message.id, body);
      const response = await postJson({ url, headers, body, allowPrivate, signal, ignoreBody: true });
      if (response.status >= 300) throw rejection('The webhook', 'Check its URL and secret.', response);
    },
  };
}

function payload({ id, level, text, createdAt, user, job, data }: Message): string {
  return JSON.stringify({
    type: 'notification.created',
    timestamp: createdAt.toISOString(),
    data: { id, level, text, user, job, details: data },
  });
}
