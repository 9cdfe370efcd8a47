import { resolve } from 'node:path';
import { z } from 'zod';
import { isBotToken, isWebhookSecret, WEBHOOK_SECRET_RULE } from '../features/notifications/index.ts';
import { pluginFolder } from '../features/plugins/index.ts';
import { DEFAULT_MODEL } from '../models/chat-models.ts';
import { isCloudModel } from '../models/model-names.ts';
import { ollamaUrl } from '../models/ollama-host.ts';
import { compatibleServer } from '../models/openai.ts';
import { executorSettings } from '../platform/executors.ts';
import { hostName } from '../platform/origins.ts';
import { Problem } from '../platform/problem.ts';
import type { Settings } from '../platform/settings.ts';
import { parseHours, parseTimeOfDay } from '../platform/time/time-of-day.ts';
import { modelName, timeZone } from '../platform/user-settings.ts';
import { formatDuration, parseDuration, SECOND } from '../workflows/rules/duration.ts';
import { defaultHome } from './home.ts';
import { toolsFolder } from './servers/programs.ts';

export type Environment = Record<string, string | undefined>;

const JOB_MODEL = 'NIGHTLOOM_MODEL_';
const FLAGS = new Map([
  ...['true', '1', 'yes', 'on'].map((on) => [on, true] as const),
  ...['false', '0', 'no', 'off'].map((off) => [off, false] as const),
]);

function parsed<T>(parse: (text: string) => T | undefined, expected: string) {
  return z.string().transform((text, context) => {
    const value = parse(text);
    if (value === undefined) context.addIssue(`Expected ${expected}`);
    return value ?? z.NEVER;
  });
}

const duration = (leastMs = 0) =>
  parsed(parseDuration, 'a duration such as 500ms, 300s, 30m, 2h or 30d').refine(
    (ms) => ms >= leastMs,
    `Expected ${leastMs < SECOND ? `${leastMs}ms` : formatDuration(leastMs)} or more`,
  );
const whole = (least: number, most: number) =>
  parsed(
    (text) => (/^\d+$/.test(text) && +text >= least && +text <= most ? +text : undefined),
    `a number from ${least} to ${most}`,
  );
const flag = parsed((text) => FLAGS.get(text.toLowerCase()), 'true or false').prefault('false');
const timeOfDay = parsed(parseTimeOfDay, 'a time as HH:mm, such as 02:30');
const list = z.string().transform((text) => text.split(',').flatMap((item) => item.trim() || []));
const webUrl = z.url({ protocol: /^https?$/, error: 'Expected an http or https URL' });
const bearerToken = z.string().regex(/^[!-~]+$/, 'Expected printable ASCII without spaces');
const localModel = modelName.refine(
  (name) => !isCloudModel(name),
  'Expected a local model. A cloud model would send notes off this machine',
);

/** `npm run docs` puts each one's default and description in the reference. */
export const variables = z.object({
  NIGHTLOOM_HOME: z.string().optional().describe('Where the data is kept. The default depends on the platform.'),
  NIGHTLOOM_CACHE: z
    .string()
    .optional()
    .describe('Where the embedded servers and the models are kept. The default depends on the platform.'),
  NIGHTLOOM_HOST: z.string().default('127.0.0.1').describe('The address that the API listens on.'),
  NIGHTLOOM_PORT: whole(0, 65535).prefault('7723').describe('The port of the API. 0 takes a free one.'),
  NIGHTLOOM_ALLOWED_HOSTS: list
    .refine(
      (hosts) => hosts.every((host) => host === '*' || hostName(host)),
      'Expected names such as notes.example.com',
    )
    .prefault('')
    .describe('Further names that the API answers to, separated by commas. `*` allows any.'),
  NIGHTLOOM_TOKEN: bearerToken
    .optional()
    .describe("The operator's token. Unset, one is made and kept in the home's `token`."),
  NIGHTLOOM_TIMEZONE: timeZone
    .optional()
    .describe("For Schedules, backlog hours and users without a zone. Unset, the machine's."),
  NIGHTLOOM_LOG_LEVEL: z
    .enum(['debug', 'info', 'warn', 'error', 'silent'])
    .default('warn')
    .describe('`debug`, `info`, `warn`, `error` or `silent`. Logs are JSON lines on standard error.'),
  NIGHTLOOM_JOBS: list
    .optional()
    .describe('Run only these jobs, separated by commas. Notifications still go out, and no Schedule is deleted.'),
  NIGHTLOOM_JOB_MODULES: list.prefault('').describe('Files or packages with your own jobs, separated by commas.'),
  NIGHTLOOM_PLUGINS: list.prefault('').describe("`git`, `bookmarks` or plugins' folders, separated by commas."),
  NIGHTLOOM_EXECUTORS: executorSettings.prefault('{}').describe('JSON that names the commands that may run tasks.'),
  NIGHTLOOM_BACKLOG_HOURS: parsed(
    (text) => (text === 'always' ? 'always' : parseHours(text)),
    'hours such as 22:00-07:00, or always',
  )
    .prefault('always')
    .describe("`22:00-07:00` keeps the model's backlog to those hours. Fresh writes never wait."),
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'Expected a URL such as postgresql://user@host/database')
    .optional()
    .describe('A Postgres of your own. Unset, the embedded one.'),
  TEMPORAL_ADDRESS: z
    .string()
    .regex(/^(\[[\da-f:.]+\]|[\w.-]+)(:\d{1,5})?$/i, 'Expected a host and a port, such as localhost:7233')
    .optional()
    .describe('A Temporal of your own. Unset, the embedded one.'),
  TEMPORAL_NAMESPACE: z.string().default('default').describe('A namespace serves one database.'),
  NIGHTLOOM_TEMPORAL_UI_URL: webUrl
    .optional()
    .describe("Where the page's links to runs lead. Unset, the embedded Temporal's UI."),
  OLLAMA_HOST: z
    .string()
    .optional()
    .describe("Read as Ollama's CLI reads it. Unset, the one at `127.0.0.1:11434`, or else a private one."),
  NIGHTLOOM_MODEL_URL: webUrl
    .optional()
    .describe("An OpenAI-compatible server, such as `http://127.0.0.1:8080/v1`, to chat with in Ollama's place."),
  NIGHTLOOM_MODEL_KEY: bearerToken.optional().describe("That server's key."),
  NIGHTLOOM_ALLOW_PUBLIC_MODEL: flag.describe('Lets that server be outside this machine and private networks.'),
  NIGHTLOOM_MODEL: localModel
    .default(DEFAULT_MODEL.name)
    .describe("The chat model. `NIGHTLOOM_MODEL_<JOB>`, such as `NIGHTLOOM_MODEL_GRAPH_EVOLVE`, sets one job's."),
  NIGHTLOOM_EMBED_MODEL: localModel
    .optional()
    .describe("A model of the server for search by meaning. Unset, the built-in one, or that of the home's vectors."),
  NIGHTLOOM_ENCODERS: z
    .string()
    .default('on')
    .describe('A folder from which the built-in encoders are read. `off` does without them.'),
  NIGHTLOOM_DOWNLOADS: parsed((text) => FLAGS.get(text.toLowerCase()), 'on or off')
    .prefault('on')
    .describe('`off` fetches no model.'),
  HF_ENDPOINT: webUrl.default('https://huggingface.co').describe('The model hub, or a mirror of it.'),
  NIGHTLOOM_MODEL_SLOTS: whole(1, 64)
    .prefault('2')
    .describe("Model calls at once, for each worker of the model's queue."),
  NIGHTLOOM_MODEL_QUEUE_TIMEOUT: duration(100)
    .prefault('120s')
    .describe('A longer wait for a slot is overload, and defers the run.'),
  NIGHTLOOM_MODEL_MIN_TIMEOUT: duration(100).prefault('30s').describe('The least time that a model call is given.'),
  NIGHTLOOM_EVOLVE_QUIET: duration().prefault('300s').describe('A graph is built after this long without a write.'),
  NIGHTLOOM_EVOLVE_MIN_INTERVAL: duration().prefault('1800s').describe("The least time between a graph's builds."),
  NIGHTLOOM_EVOLVE_MAX_WAIT: duration()
    .prefault('2h')
    .describe('The longest that a write waits for a build. `0` is no limit.'),
  NIGHTLOOM_GRAPH_EXECUTOR: z
    .enum(['builtin', 'graphify'])
    .default('builtin')
    .describe("`graphify` has that program find the graph's entities."),
  NIGHTLOOM_GRAPHIFY_PROGRAM: z
    .string()
    .transform((program) => (program.includes('/') ? resolve(program) : program))
    .default('graphify')
    .describe("graphify's name on `PATH`, or its path."),
  NIGHTLOOM_STARTUP_DELAY: duration().prefault('120s').describe('The wait before the start-up runs.'),
  NIGHTLOOM_SWEEP_INTERVAL: duration(SECOND).prefault('1h').describe("The time between a job's backstop runs."),
  NIGHTLOOM_WATCHDOG_INTERVAL: duration(SECOND).prefault('5m').describe("The time between the watchdog's checks."),
  SCHEDULER_DEDUPE_TIME: timeOfDay.prefault('01:00').describe("When dedupe is due, in each user's zone."),
  SCHEDULER_DAILY_TIME: timeOfDay.prefault('02:00').describe("When the daily summary is due, in each user's zone."),
  SCHEDULER_WEEKLY_TIME: timeOfDay.prefault('03:00').describe('When the weekly summary is due, on Monday.'),
  SCHEDULER_MONTHLY_TIME: timeOfDay.prefault('04:00').describe('When the monthly summary is due, on the 1st.'),
  NIGHTLOOM_RETRY_DELAY: duration(10)
    .optional()
    .describe('The first wait after a failure, which then doubles. Unset, a tenth of the quiet time, from 1s to 30s.'),
  NIGHTLOOM_SKIP_IDLE_FROM: whole(0, 1e12)
    .prefault('20000')
    .describe('From this many notes on, jobs skip users whose notes have not changed.'),
  NIGHTLOOM_RUN_RETENTION: duration(SECOND).prefault('30d').describe('How long run records are kept.'),
  NIGHTLOOM_ALLOW_PRIVATE_URLS: flag.describe('Lets URLs that users give lead to private or loopback addresses.'),
  NIGHTLOOM_WEBHOOK_URL: webUrl.optional().describe("Where the operator's notifications are posted."),
  NIGHTLOOM_WEBHOOK_SECRET: z.string().refine(isWebhookSecret, WEBHOOK_SECRET_RULE).optional().describe('Signs them.'),
  NIGHTLOOM_CHARGE_WEBHOOK_URL: webUrl.optional().describe('Where your payment system takes charges.'),
  NIGHTLOOM_CHARGE_WEBHOOK_SECRET: z
    .string()
    .refine(isWebhookSecret, WEBHOOK_SECRET_RULE)
    .optional()
    .describe('Signs them.'),
  NIGHTLOOM_BILLING_GRACE: duration().prefault('7d').describe('How long a user keeps a plan whose renewal fails.'),
  NIGHTLOOM_TELEGRAM_TOKEN: z
    .string()
    .refine(isBotToken, 'Expected the token that BotFather gave')
    .optional()
    .describe('The bot that sends to the operator and to users.'),
  NIGHTLOOM_TELEGRAM_CHAT_ID: z.string().optional().describe("The operator's chat."),
  NIGHTLOOM_TELEGRAM_API_URL: webUrl.optional().describe('A Bot API server of your own.'),
  NIGHTLOOM_DESKTOP_NOTIFICATIONS: flag.describe("Shows every user's notifications on this machine's desktop."),
});

const SETTING_NAMES = Object.keys(variables.shape);

const NEEDS = [
  ['NIGHTLOOM_WEBHOOK_URL', 'NIGHTLOOM_WEBHOOK_SECRET'],
  ['NIGHTLOOM_CHARGE_WEBHOOK_URL', 'NIGHTLOOM_CHARGE_WEBHOOK_SECRET'],
  ['NIGHTLOOM_TELEGRAM_CHAT_ID', 'NIGHTLOOM_TELEGRAM_TOKEN'],
] as const;

export const jobModelSetting = (job: string) => JOB_MODEL + job.toUpperCase().replaceAll('-', '_');

/** Names every bad setting at once, and never quotes a value, which may be a secret. An empty one counts as unset. */
export function readSettings(environment: Environment): Settings {
  const given = Object.fromEntries(
    Object.entries(environment).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
  const jobModels = Object.entries(given).filter(
    ([name]) => name.startsWith(JOB_MODEL) && !SETTING_NAMES.includes(name),
  );
  const checked = variables.safeParse(given);
  const issues = [
    ...(checked.error?.issues ?? []),
    ...(z.record(z.string(), localModel).safeParse(Object.fromEntries(jobModels)).error?.issues ?? []),
    ...NEEDS.filter(([name, needed]) => given[name] && !given[needed]).map(([name, needed]) => ({
      path: [needed],
      message: `It must be set when ${name} is`,
    })),
  ];
  if (!checked.success || issues.length > 0) {
    const lines = issues.map(({ path, message }) => `  ${path.join('.')}: ${message.replace(/\.$/, '')}.`);
    throw new Problem('usage', ['Mend these settings, in the environment or in .env:', ...lines].join('\n'));
  }

  const env = checked.data;
  const encoders = FLAGS.get(env.NIGHTLOOM_ENCODERS.toLowerCase());
  const { NIGHTLOOM_CHARGE_WEBHOOK_URL: url, NIGHTLOOM_CHARGE_WEBHOOK_SECRET: secret } = env;
  return {
    home: resolve(env.NIGHTLOOM_HOME ?? defaultHome()),
    host: env.NIGHTLOOM_HOST,
    port: env.NIGHTLOOM_PORT,
    allowedHosts: env.NIGHTLOOM_ALLOWED_HOSTS,
    token: env.NIGHTLOOM_TOKEN,
    timezone: env.NIGHTLOOM_TIMEZONE ?? timeZone.catch('UTC').parse(Intl.DateTimeFormat().resolvedOptions().timeZone),
    logLevel: env.NIGHTLOOM_LOG_LEVEL,
    databaseUrl: env.DATABASE_URL,
    temporalAddress: env.TEMPORAL_ADDRESS,
    temporalNamespace: env.TEMPORAL_NAMESPACE,
    temporalUiUrl: env.NIGHTLOOM_TEMPORAL_UI_URL,
    jobs: env.NIGHTLOOM_JOBS,
    jobModules: env.NIGHTLOOM_JOB_MODULES,
    plugins: env.NIGHTLOOM_PLUGINS.map(pluginFolder),
    executors: env.NIGHTLOOM_EXECUTORS,
    ollamaUrl: ollamaUrl(env.OLLAMA_HOST),
    ollamaIsNamed: env.OLLAMA_HOST !== undefined,
    compatibleServer: env.NIGHTLOOM_MODEL_URL
      ? compatibleServer(env.NIGHTLOOM_MODEL_URL, env.NIGHTLOOM_MODEL_KEY, env.NIGHTLOOM_ALLOW_PUBLIC_MODEL)
      : undefined,
    model: env.NIGHTLOOM_MODEL,
    modelIsNamed: 'NIGHTLOOM_MODEL' in given,
    jobModels: Object.fromEntries(
      jobModels.map(([name, model]) => [name.slice(JOB_MODEL.length).toLowerCase().replaceAll('_', '-'), model]),
    ),
    embedModel: env.NIGHTLOOM_EMBED_MODEL,
    downloads: env.NIGHTLOOM_DOWNLOADS,
    hubUrl: env.HF_ENDPOINT.replace(/\/+$/, ''),
    modelCache: resolve(env.NIGHTLOOM_CACHE ?? toolsFolder(), 'models'),
    encoders: encoders ?? true,
    encoderFolder: encoders === undefined ? resolve(env.NIGHTLOOM_ENCODERS) : undefined,
    modelSlots: env.NIGHTLOOM_MODEL_SLOTS,
    modelQueueTimeoutMs: env.NIGHTLOOM_MODEL_QUEUE_TIMEOUT,
    modelMinTimeoutMs: env.NIGHTLOOM_MODEL_MIN_TIMEOUT,
    backlogHours: env.NIGHTLOOM_BACKLOG_HOURS === 'always' ? undefined : env.NIGHTLOOM_BACKLOG_HOURS,
    evolve: {
      quietMs: env.NIGHTLOOM_EVOLVE_QUIET,
      minIntervalMs: env.NIGHTLOOM_EVOLVE_MIN_INTERVAL,
      maxWaitMs: env.NIGHTLOOM_EVOLVE_MAX_WAIT,
    },
    graphifyProgram: env.NIGHTLOOM_GRAPH_EXECUTOR === 'graphify' ? env.NIGHTLOOM_GRAPHIFY_PROGRAM : undefined,
    startupDelayMs: env.NIGHTLOOM_STARTUP_DELAY,
    sweepIntervalMs: env.NIGHTLOOM_SWEEP_INTERVAL,
    watchdogIntervalMs: env.NIGHTLOOM_WATCHDOG_INTERVAL,
    times: {
      dedupe: env.SCHEDULER_DEDUPE_TIME,
      daily: env.SCHEDULER_DAILY_TIME,
      weekly: env.SCHEDULER_WEEKLY_TIME,
      monthly: env.SCHEDULER_MONTHLY_TIME,
    },
    retryDelayMs: env.NIGHTLOOM_RETRY_DELAY ?? Math.min(30 * SECOND, Math.max(SECOND, env.NIGHTLOOM_EVOLVE_QUIET / 10)),
    skipIdleFrom: env.NIGHTLOOM_SKIP_IDLE_FROM,
    runRetentionMs: env.NIGHTLOOM_RUN_RETENTION,
    allowPrivateUrls: env.NIGHTLOOM_ALLOW_PRIVATE_URLS,
    billing: { graceMs: env.NIGHTLOOM_BILLING_GRACE, webhook: url && secret ? { url, secret } : undefined },
    notify: {
      webhookUrl: env.NIGHTLOOM_WEBHOOK_URL,
      webhookSecret: env.NIGHTLOOM_WEBHOOK_SECRET,
      telegramChat: env.NIGHTLOOM_TELEGRAM_CHAT_ID,
      desktop: env.NIGHTLOOM_DESKTOP_NOTIFICATIONS,
    },
    telegram: { token: env.NIGHTLOOM_TELEGRAM_TOKEN, apiUrl: env.NIGHTLOOM_TELEGRAM_API_URL },
  };
}
