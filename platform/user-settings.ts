import { IANAZone } from 'luxon';
import { z } from 'zod';
import { executorName } from './executors.ts';
import { boundedList } from './text/bounded-list.ts';
import { DIGEST_KINDS } from './time/periods.ts';

export const userId = z.string().regex(/^[^\p{Cc}\p{Cs}]{1,128}$/u, 'A user id has 1 to 128 printable characters');

/** The tz database's own name for a zone, spelt as Temporal needs it. It may be an older one, such as Asia/Calcutta. */
export const canonicalZone = (timeZone: string) =>
  new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;

/** Node also takes offsets and abbreviations that the tz database lacks, and reads BST as Bangladesh's. */
const NO_TZ_NAME = /^(?:[^a-z]|systemv\/|(?!utc|uct|gmt|[cemw]et|[ehm]st|prc|ro[ck])[a-z]{3}$)/i;

export const timeZone = z
  .string()
  .refine((zone) => IANAZone.isValidZone(zone) && !NO_TZ_NAME.test(zone), {
    error: 'Expected a time zone such as Europe/Paris or Asia/Shanghai',
    abort: true,
  })
  // Only the case is mended: whoever writes Europe/Kyiv does not want to read Europe/Kiev.
  .overwrite((zone) => (canonicalZone(zone).toLowerCase() === zone.toLowerCase() ? canonicalZone(zone) : zone));

export const modelName = z.string().regex(/^[\w/][\w./:@-]{0,199}$/, 'Expected a model name such as qwen3.5:0.8b');

export const language = z
  .string()
  .max(35)
  .regex(/^[a-z]{2,8}(-[a-z\d]{1,8})*$/i, 'Expected a language tag such as en or zh-CN');

const webhookUrl = z
  .url({ protocol: /^https?$/, error: 'Expected an http:// or https:// URL' })
  .max(2048)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'A URL holds only printable characters');

const CHAT_RULE = "Expected a Telegram chat's number, or @ and a channel's name";
const telegramChat = z.union([z.int(), z.string().regex(/^(-?\d{1,20}|@\w{1,64})$/, CHAT_RULE)], CHAT_RULE);

/** Null takes a setting back to its default. */
export const userSettings = z.strictObject({
  graphify: z
    .strictObject({
      auto_evolve: z.strictObject({ enabled: z.boolean().nullish(), model: modelName.nullish() }).nullish(),
    })
    .nullish(),
  rss_auto: z.boolean().nullish(),
  jobs: z.record(z.string().max(64), z.strictObject({ enabled: z.boolean().nullish() }).nullable()).nullish(),
  blog: z.strictObject({ executor: executorName.nullish() }).nullish(),
  digests: z
    .strictObject({
      notify: boundedList(z.enum(Object.keys(DIGEST_KINDS)), 20).nullish(),
    })
    .nullish(),
  notify: z
    .strictObject({
      webhook_url: webhookUrl.nullish(),
      webhook_secret: z.string().nullish(),
      telegram_chat_id: telegramChat.nullish(),
    })
    .nullish(),
});

export type UserSettings = z.infer<typeof userSettings>;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** As JSON Merge Patch does: objects merge, null removes, and anything else replaces. */
export function mergeSettings(current: unknown, patch: unknown): unknown {
  if (!isObject(patch)) return patch;
  const merged = new Map(Object.entries(isObject(current) ? current : {}));
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) merged.delete(name);
    else if (value !== undefined) merged.set(name, mergeSettings(merged.get(name), value));
  }
  return Object.fromEntries(merged);
}

/** Whether any of these paths holds false. */
export function isSwitchedOff(settings: unknown, paths: string[][]): boolean {
  return paths.some((path) => path.reduce((at, name) => (isObject(at) ? at[name] : undefined), settings) === false);
}

export function withoutSecrets(settings: UserSettings): UserSettings {
  if (!isObject(settings.notify)) return settings;
  const { webhook_secret: _, ...notify } = settings.notify;
  return { ...settings, notify };
}
