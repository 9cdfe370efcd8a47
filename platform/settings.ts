import type { Pacing } from '../workflows/rules/debounce.ts';
import { SECOND } from '../workflows/rules/duration.ts';
import type { NamedExecutor } from './executors.ts';
import type { Hours, TimeOfDay } from './time/time-of-day.ts';

/** A server that speaks OpenAI's protocol. */
export interface CompatibleServer {
  url: string;
  key?: string;
  allowPublic: boolean;
}

/** The checked settings. Their declaration in workers/settings.ts says what each one does. */
export interface Settings {
  home: string;
  host: string;
  port: number;
  /** Further names that the API answers to. */
  allowedHosts: string[];
  token?: string;
  timezone: string;
  logLevel: string;
  databaseUrl?: string;
  temporalAddress?: string;
  temporalNamespace: string;
  temporalUiUrl?: string;
  /** The jobs that this process runs; all of them when it is missing. */
  jobs?: string[];
  jobModules: string[];
  /** The folders of the installed plugins. */
  plugins: string[];
  executors: NamedExecutor[];
  ollamaUrl: string;
  /** Nightloom then starts no Ollama of its own. */
  ollamaIsNamed: boolean;
  compatibleServer?: CompatibleServer;
  /** Unless it is named, this follows the service's choice among the models that are there. */
  model: string;
  modelIsNamed: boolean;
  /** By job name. */
  jobModels: Record<string, string>;
  /** Set when the operator names a model of the server. `embedModelOf` says which is in use. */
  embedModel?: string;
  /** Whether models may be fetched. */
  downloads: boolean;
  hubUrl: string;
  /** Where fetched models are kept, for all homes. */
  modelCache: string;
  /** Whether the built-in encoders are used. */
  encoders: boolean;
  /** Set when they are read from the operator's folder. */
  encoderFolder?: string;
  modelSlots: number;
  modelQueueTimeoutMs: number;
  modelMinTimeoutMs: number;
  backlogHours?: Hours;
  evolve: Pacing;
  /** Set when graphify takes the place of the built-in extractor. */
  graphifyProgram?: string;
  startupDelayMs: number;
  sweepIntervalMs: number;
  /** From this many notes on, jobs remember which users are idle. */
  skipIdleFrom: number;
  /** When dedupe and the three summaries are due. */
  times: Record<'dedupe' | 'daily' | 'weekly' | 'monthly', TimeOfDay>;
  retryDelayMs: number;
  runRetentionMs: number;
  allowPrivateUrls: boolean;
  watchdogIntervalMs: number;
  billing: { graceMs: number; webhook?: { url: string; secret: string } };
  /** Where the operator's notifications go, beside the inbox. */
  notify: { webhookUrl?: string; webhookSecret?: string; telegramChat?: string; desktop: boolean };
  telegram: { token?: string; apiUrl?: string };
}

export function modelOf(settings: Settings, job: string): string {
  return settings.jobModels[job] ?? settings.model;
}

/** The models that jobs use unless a user chooses another. */
export function configuredModels(settings: Settings): string[] {
  return [...new Set([settings.model, settings.embedModel ?? settings.model, ...Object.values(settings.jobModels)])];
}

/** How often the models are looked at. Deferred work has its own timer, so this matters only once that has backed off. */
export function modelWatchIntervalMs(settings: Settings): number {
  return Math.min(3 * SECOND, 5 * settings.retryDelayMs);
}

/** A workflow hears of writes at most this often. */
export function signalGapMs(settings: Settings): number {
  return settings.evolve.quietMs / 10;
}
