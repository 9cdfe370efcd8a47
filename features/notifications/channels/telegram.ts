import { z } from 'zod';
import { postJson, rejection } from './http-delivery.ts';
import { DeliveryError, type Notifier } from './notifier.ts';
import { splitMessage } from './split-message.ts';

const Answer = z.object({
  ok: z.boolean(),
  parameters: z.object({ retry_after: z.number().optional() }).optional(),
});

export interface TelegramSettings {
  botToken: string;
  chatId: string | number;
  /** Must come from the operator, never from a user: it may be private, as a self-hosted Bot API server is. */
  apiUrl?: string;
}

export function isBotToken(token: string): boolean {
  return /^\d+:[\w-]+$/.test(token);
}

/** Sends plain text, with no parse mode, so that nothing in a note is read as markup. A blank text has no parts. */
export function telegramNotifier({
  botToken,
  chatId,
  apiUrl = 'https://api.telegram.org',
}: TelegramSettings): Notifier {
  return {
    parts: (message) => splitMessage(message.text).length,
    async send(message, part, signal) {
      // The token becomes part of the path.
      if (!isBotToken(botToken)) {
        const remedy = 'A Telegram bot token is digits, a colon and a key. Copy it again from BotFather.';
        throw new DeliveryError('bad_token', remedy, { permanent: true });
      }
      const text = splitMessage(message.text)[part];
      if (text === undefined) throw new RangeError(`The message has no part ${part}.`);
      const response = await postJson({
        url: `${apiUrl.replace(/\/+$/, '')}/bot${botToken}/sendMessage`,
        body: JSON.stringify({
          chat_id: chatId,
          // Telegram refuses a text with a lone surrogate.
          text: text.replace(/\p{Cs}/gu, '\ufffd'),
          link_preview_options: { is_disabled: true },
        }),
        allowPrivate: true,
        signal,
      });
      const answer = parseAnswer(response.body);
      if (response.status === 200 && answer?.ok) return;
      if (response.status === 200) {
        const cause = 'The server did not confirm the message as Telegram does. Check the API URL and any proxy.';
        throw new DeliveryError('bad_answer', cause, { permanent: false });
      }
      const remedy = 'Check the bot token and the chat id, and that the chat has started the bot.';
      throw rejection('Telegram', remedy, response, answer?.parameters?.retry_after?.toString());
    },
  };
}

function parseAnswer(body: Buffer): z.infer<typeof Answer> | undefined {
  try {
    return Answer.parse(JSON.parse(body.toString()));
  } catch {
    return undefined;
  }
}
