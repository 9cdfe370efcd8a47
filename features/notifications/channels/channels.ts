import type { Settings } from '../../../platform/settings.ts';
import type { Channel } from '../notification.ts';
import { desktopNotifier } from './desktop.ts';
import { DeliveryError, type Notifier } from './notifier.ts';
import { telegramNotifier } from './telegram.ts';
import { webhookNotifier } from './webhook.ts';

export interface Destination {
  channel: Channel;
  /** Null for the operator, whose addresses are in the settings. */
  user: string | null;
  address: string | null;
  secret: string | null;
}

export function notifierFor(settings: Settings, { channel, user, address, secret }: Destination): Notifier {
  const { notify, telegram, allowPrivateUrls } = settings;
  if (channel === 'desktop') return desktopNotifier();
  if (channel === 'webhook') {
    return user === null
      ? webhookNotifier({ url: notify.webhookUrl ?? '', secret: notify.webhookSecret ?? '', allowPrivate: true })
      : webhookNotifier({ url: address ?? '', secret: secret ?? '', allowPrivate: allowPrivateUrls });
  }
  if (!telegram.token) {
    const remedy = 'This service has no Telegram bot. The operator sets one up with NIGHTLOOM_TELEGRAM_TOKEN.';
    throw new DeliveryError('no_bot', remedy, { permanent: true });
  }
  const chatId = (user === null ? notify.telegramChat : address) ?? '';
  return telegramNotifier({ botToken: telegram.token, chatId, apiUrl: telegram.apiUrl });
}
