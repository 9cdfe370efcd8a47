import { hostname } from 'node:os';
import type { Database } from '../platform/db/database.ts';
import type { Log } from '../platform/log.ts';
import type { Settings } from '../platform/settings.ts';
import type { AwakeClock } from '../platform/time/awake-clock.ts';
import { formatDuration, MINUTE, SECOND } from '../workflows/rules/duration.ts';
import {
  modelCallLimitMs,
  NETWORK_LIMIT_MS,
  paceAfterCall,
  paceAfterTimeout,
  QUERY_LIMIT_MS,
} from '../workflows/rules/time-limits.ts';
import { questionOf, readAnswer } from './answer.ts';
import { BadAnswer, ModelUnavailable } from './errors.ts';
import type { Prompt } from './prompt.ts';
import type { ModelServer, Purpose, Usage } from './server.ts';
import { modelPause, readPace, recordAbsence, recordCall, writePace } from './store.ts';

interface Dependencies {
  db: Database;
  modelServer: ModelServer;
  clock: AwakeClock;
  settings: Settings;
  log: Log;
}

const INSPECTION_LASTS_MS = 10 * SECOND;
/** After this many bad answers in a row, the model is suspected before the item is. */
const SUSPICIOUS_STREAK = 3;
/** At temperature 0 a second try would give the same answer. */
export const RETRY_TEMPERATURE = 0.4;
const WARMING_LIMIT_MS = 2 * MINUTE;
const EMBEDDING_SAMPLE = ['The kettle is on.'];

export interface Asker {
  job: string;
  model: string;
  refusesReasoning: boolean;
  /** The item has failed before. */
  retry: boolean;
  /** One more bad answer would set it aside. */
  lastTry?: boolean;
  waitedMs: number;
  signal: AbortSignal;
}

/** One kind of call. */
interface Errand<Input, Result> {
  name: string;
  purpose: Purpose;
  /** An input that any working model can answer. */
  sample: Input;
  /** `read` checks the answer. It comes apart from the call, so that a bad answer's time and tokens are counted too. */
  send(input: Input, retry: boolean, signal: AbortSignal): Promise<Usage & { read(): Result }>;
}

export const MODEL_PAUSED = 'Model work is paused. `nightloom resume` lifts the pause.';

export function reasoningRefusal(model: string): string {
  return `${model} is a reasoning model: it cannot stop thinking, which makes a graph take far too long. Choose another.`;
}

/** Every model call goes through here. It tells a bad item from a model that is away, and never stands in for one. */
export class Gate {
  readonly #services: Dependencies;
  readonly #inspections = new Map<string, { reasoning: boolean; until: number }>();
  readonly #streaks = new Map<string, number>();
  /** The models for which a late query has been left running. */
  readonly #warming = new Set<string>();

  constructor(services: Dependencies) {
    this.#services = services;
  }

  /** Throws `ModelUnavailable` when no item could be served now, and `BadAnswer` when only this one could not. */
  ask<Input, Answer, Result>(asker: Asker, prompt: Prompt<Input, Answer, Result>, input: Input): Promise<Result> {
    const { model } = asker;
    const send: Errand<Input, Result>['send'] = async (given, retry, signal) => {
      const request = { model, ...questionOf(prompt, given), temperature: retry ? RETRY_TEMPERATURE : 0 };
      const answer = await this.#services.modelServer.generate(request, signal);
      const read = () => {
        if (answer.thought && asker.refusesReasoning)
          throw new ModelUnavailable('model_refused', reasoningRefusal(model));
        return readAnswer(prompt, answer.text, given);
      };
      return { ...answer, read };
    };
    return this.#serve(asker, { name: prompt.name, purpose: 'completion', sample: prompt.sample, send }, input);
  }

  /** A vector for each text, under the rules of `ask`. */
  embed(asker: Asker, texts: string[]): Promise<number[][]> {
    const send: Errand<string[], number[][]>['send'] = async (given, _, signal) => {
      const answer = await this.#services.modelServer.embed(asker.model, given, signal);
      return { ...answer, read: () => answer.vectors };
    };
    return this.#serve(asker, { name: 'embedding', purpose: 'embedding', sample: EMBEDDING_SAMPLE, send }, texts);
  }

  /** For somebody who waits: it joins no queue, and gives up soon. */
  async embedQuery(model: string, text: string): Promise<number[]> {
    const { db, modelServer, clock } = this.#services;
    if (await modelPause(db)) throw new ModelUnavailable('model_paused', MODEL_PAUSED);
    const call = new AbortController();
    const answer = this.#inspect(model, 'embedding', call.signal).then(() =>
      modelServer.embed(model, [text], call.signal),
    );
    const late = () => {
      this.#leaveToWarm(model, answer, call);
      const limit = formatDuration(QUERY_LIMIT_MS);
      return new ModelUnavailable(
        'model_overloaded',
        `${model} gave no answer within ${limit}: it is busy, or still loading.`,
      );
    };
    const { vectors } = await clock.within(QUERY_LIMIT_MS, late, new AbortController().signal, () => answer);
    return vectors.flat();
  }

  /** A server stops loading a model when its client leaves, so one that loads slowly would never serve a query. */
  #leaveToWarm(model: string, answer: Promise<unknown>, call: AbortController): void {
    if (this.#warming.has(model)) {
      call.abort();
      return;
    }
    this.#warming.add(model);
    const timer = setTimeout(() => call.abort(), WARMING_LIMIT_MS).unref();
    const forget = () => {
      clearTimeout(timer);
      this.#warming.delete(model);
    };
    answer.then(forget, forget);
  }

  /** Throws `ModelUnavailable` unless the model is installed, local and able to generate. */
  inspect(model: string, signal: AbortSignal): Promise<{ reasoning: boolean }> {
    return this.#inspect(model, 'completion', signal);
  }

  async #inspect(model: string, purpose: Purpose, outer: AbortSignal): Promise<{ reasoning: boolean }> {
    const { modelServer, clock } = this.#services;
    const key = `${model} ${purpose}`;
    const known = this.#inspections.get(key);
    if (known && known.until > Date.now()) return known;
    const silent = () => new ModelUnavailable('model_unreachable', `${modelServer.title} does not answer. Restart it.`);
    const found = await clock.within(NETWORK_LIMIT_MS, silent, outer, (signal) =>
      modelServer.inspect(model, signal, purpose),
    );
    this.#inspections.set(key, { ...found, until: Date.now() + INSPECTION_LASTS_MS });
    return found;
  }

  async #serve<Input, Result>(asker: Asker, errand: Errand<Input, Result>, input: Input): Promise<Result> {
    const { db } = this.#services;
    if (await modelPause(db)) throw new ModelUnavailable('model_paused', MODEL_PAUSED);
    const streakKey = `${asker.model} ${errand.name}`;
    try {
      // A test after the call cannot tell a bad item from a model that has just recovered.
      if (asker.lastTry) await this.#test(asker, errand);
      const result = await this.#call(asker, errand, input).catch(async (error) => {
        if (!(error instanceof BadAnswer)) throw error;
        const streak = (this.#streaks.get(streakKey) ?? 0) + 1;
        this.#streaks.set(streakKey, streak);
        if (asker.retry || streak >= SUSPICIOUS_STREAK) {
          await this.#test(asker, errand);
          this.#streaks.delete(streakKey);
        }
        throw error;
      });
      this.#streaks.delete(streakKey);
      return result;
    } catch (error) {
      if (error instanceof ModelUnavailable) {
        this.#inspections.delete(`${asker.model} ${errand.purpose}`);
        await recordAbsence(db, asker.model, error.code, error.message);
      }
      throw error;
    }
  }

  async #test<Input, Result>(asker: Asker, errand: Errand<Input, Result>): Promise<void> {
    await this.#call({ ...asker, retry: false, waitedMs: 0 }, errand, errand.sample).catch((error) => {
      if (!(error instanceof BadAnswer)) throw error;
      const advice = 'Restart the model server, or choose another model.';
      throw new ModelUnavailable(
        'model_failing',
        `${asker.model} fails even on a simple sample. ${error.message} ${advice}`,
      );
    });
  }

  async #call<Input, Result>(asker: Asker, errand: Errand<Input, Result>, input: Input): Promise<Result> {
    const { db, modelServer, clock, settings, log } = this.#services;
    const { job, model, retry } = asker;
    const { reasoning } = await this.#inspect(model, errand.purpose, asker.signal);
    if (reasoning && asker.refusesReasoning) throw new ModelUnavailable('model_refused', reasoningRefusal(model));

    const paceKey = { machine: `${hostname()} ${modelServer.url}`, model, prompt: errand.name };
    const paceMs = await readPace(db, paceKey);
    const limitMs = modelCallLimitMs(paceMs, settings.modelMinTimeoutMs, reasoning);
    const call = { job, model, failed: true, promptTokens: 0, answerTokens: 0, callMs: 0, waitMs: asker.waitedMs };
    const [startedAt, sleeps] = [clock.now(), clock.sleeps()];
    let newPaceMs: number | undefined;
    const timeout = () => {
      newPaceMs = paceAfterTimeout(limitMs);
      return new BadAnswer('timeout', `${model} gave no answer within ${formatDuration(limitMs)}.`);
    };
    try {
      const answer = await clock.within(limitMs, timeout, asker.signal, (signal) => errand.send(input, retry, signal));
      if (clock.sleeps() === sleeps) newPaceMs = paceAfterCall(paceMs, clock.now() - startedAt);
      Object.assign(call, { promptTokens: answer.promptTokens, answerTokens: answer.answerTokens });
      const result = answer.read();
      call.failed = false;
      return result;
    } finally {
      // An answer is worth more than its bookkeeping, so it is kept even if this cannot be written.
      await Promise.all([
        recordCall(db, { ...call, callMs: clock.now() - startedAt }),
        newPaceMs !== undefined && writePace(db, paceKey, newPaceMs),
      ]).catch((error) => log.warn({ error, job }, 'A model call could not be counted.'));
    }
  }
}
