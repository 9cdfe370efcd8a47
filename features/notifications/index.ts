import type { Feature } from '../feature.ts';
import { notificationDelivery } from './job.ts';
import { notificationRoutes } from './routes.ts';

export { isBotToken } from './channels/telegram.ts';
export { isWebhookSecret, signedHeaders, WEBHOOK_SECRET_RULE } from './channels/webhook.ts';
export type { Notice } from './notification.ts';
export { addNotifications, notify } from './store.ts';

export default {
  jobs: [notificationDelivery],
  routes: [notificationRoutes],
} satisfies Feature;
