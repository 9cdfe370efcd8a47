import { rm } from 'node:fs/promises';
import type { Log } from '../../platform/log.ts';
import { messageOf } from '../../platform/problem.ts';
import type { Settings } from '../../platform/settings.ts';
import type { AwakeClock } from '../../platform/time/awake-clock.ts';
import { MINUTE, SECOND } from '../../workflows/rules/duration.ts';
import { ModelUnavailable } from '../errors.ts';
import { ENCODERS, type Role } from './catalogue.ts';
import { checkedPaths, fetchParts, installedRuntime, missingPart } from './files.ts';
import { Crash, EncoderProcess } from './process.ts';

const OPERATION_LIMIT_MS = MINUTE;
/** The models' memory is given back after this long without a call. */
const IDLE_MS = 30 * MINUTE;
/** An encoder that has failed is left alone for this long. */
const COOL_DOWN_MS = 5 * SECOND;
/** No more of a text is read. It is several times a note's longest chunk. */
const MOST_CHARACTERS = 20_000;

export interface Call {
  signal: AbortSignal;
  /** Somebody waits for it, so it goes ahead of the backlog. */
  urgent?: boolean;
}

/** The built-in models. A call throws `ModelUnavailable` at once while its model is not there. */
export interface Encoders {
  /** A vector of length 1 for each text. A long text's is the mean of its windows'. */
  embed(texts: string[], call: Call): Promise<Float32Array[]>;
  /** For each text, a vector of length 1 for each window of about a hundred words. */
  embedWindows(texts: string[], call: Call): Promise<Float32Array[][]>;
  /**
   * How well each passage answers the query, as a logit from about -11 to 11. Urgent unless told otherwise. The scores
   * mean nothing for text that `rerankerReads` refuses.
   */
  rerank(query: string, passages: string[], call: Call): Promise<number[]>;
  /** Why a call would fail now, if it would. */
  obstacle(role: Role): ModelUnavailable | undefined;
  /** Fetches what is missing, as far as the settings allow, and gives a failed encoder another try. */
  fetch(role: Role, signal: AbortSignal): Promise<void>;
  stop(): void;
}

function unitSum(vectors: Float32Array[]): Float32Array {
  const [first = new Float32Array()] = vectors;
  const sum = first.map((_, at) => vectors.reduce((total, vector) => total + (vector[at] ?? 0), 0));
  const length = Math.hypot(...sum);
  return sum.map((part) => part / length);
}

/** Nothing is loaded until it is used. */
export function createEncoders({
  settings,
  clock,
  log,
}: {
  settings: Settings;
  clock: AwakeClock;
  log: Log;
}): Encoders {
  type Turn = () => Promise<void>;
  const waiting = { urgent: [] as Turn[], backlog: [] as Turn[] };
  const failures = new Map<Role, { error: ModelUnavailable; until: number }>();
  const stopped = new AbortController();
  let running: { child: EncoderProcess; loaded: Set<Role> } | undefined;
  let idle: NodeJS.Timeout | undefined;
  let [draining, reinstalled] = [false, false];

  function endProcess() {
    running?.child.stop();
    running = undefined;
  }

  function obstacle(role: Role) {
    const failure = failures.get(role);
    if (failure && failure.until > performance.now()) return failure.error;
    return running?.loaded.has(role) ? undefined : missingPart(settings, role);
  }

  async function startProcess() {
    const { folder = '', runtime = 'onnxruntime-node' } = installedRuntime(settings) ?? {};
    const started = { child: new EncoderProcess(), loaded: new Set<Role>() };
    running = started;
    await started.child.call('start', folder, runtime).catch(async (error) => {
      if (error instanceof Crash) throw error;
      // Once only: a runtime that a fresh copy does not mend cannot run on this system.
      const again = !reinstalled && settings.downloads && folder.startsWith(settings.modelCache);
      reinstalled = true;
      if (again) await rm(folder, { recursive: true, force: true });
      const [cause] = messageOf(error).split('\n');
      throw new Error(`${folder} does not load (${cause})${again ? '. It will be installed again' : ''}`);
    });
    return started;
  }

  async function attempt<T>(role: Role, work: (child: EncoderProcess) => Promise<T>): Promise<T> {
    const stuck = () => new Crash('its process stopped answering');
    return clock.within(OPERATION_LIMIT_MS, stuck, new AbortController().signal, async () => {
      const paths = running?.loaded.has(role) ? undefined : await checkedPaths(settings, role, { discard: true });
      stopped.signal.throwIfAborted();
      const { child, loaded } = running ?? (await startProcess());
      if (paths) await child.call('load', role, paths);
      loaded.add(role);
      return work(child);
    });
  }

  /** One crash costs the caller nothing but time. */
  async function perform<T>(role: Role, work: (child: EncoderProcess) => Promise<T>): Promise<T> {
    const { label } = ENCODERS[role];
    for (let tries = 1; ; tries++) {
      const known = obstacle(role);
      if (known) throw known;
      try {
        return await attempt(role, work);
      } catch (cause) {
        stopped.signal.throwIfAborted();
        const named = cause instanceof ModelUnavailable;
        const error = named ? cause : new ModelUnavailable('model_failing', `${label} failed: ${messageOf(cause)}.`);
        log.warn(error.message);
        if (!named) endProcess();
        if (tries > 1 || !(cause instanceof Crash))
          failures.set(role, { error, until: performance.now() + COOL_DOWN_MS });
      }
    }
  }

  async function drain() {
    draining = true;
    clearTimeout(idle);
    const next = () => waiting.urgent.shift() ?? waiting.backlog.shift();
    for (let turn = next(); turn; turn = next()) {
      await turn();
      // The caller's next operation joins its queue before another is chosen.
      await new Promise(setImmediate);
    }
    idle = setTimeout(endProcess, IDLE_MS).unref();
    draining = false;
  }

  /** An operation takes some tens of milliseconds, which is all that an urgent one waits for. */
  function inTurn<T>(role: Role, { signal, urgent }: Call, work: (child: EncoderProcess) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      waiting[urgent ? 'urgent' : 'backlog'].push(async () => {
        if (signal.aborted) reject(signal.reason);
        else await perform(role, work).then(resolve, reject);
      });
      if (!draining) void drain();
    });
  }

  /** A caller that gives up is let go at once, even while a model is loading. */
  function serve<T>(role: Role, { signal }: Call, items: string[], each: (text: string) => Promise<T>): Promise<T[]> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const known = obstacle(role);
      if (known) throw known;
      const leave = () => reject(signal.reason);
      signal.addEventListener('abort', leave);
      Promise.all(items.map((text) => each(text.slice(0, MOST_CHARACTERS))))
        .then(resolve, reject)
        .finally(() => signal.removeEventListener('abort', leave));
    });
  }

  async function windowSums(text: string, call: Call) {
    const windows = await inTurn('embedder', call, (child) => child.call('split', text));
    return Promise.all(windows.map((window) => inTurn('embedder', call, (child) => child.call('embed', window))));
  }

  return {
    embed: (texts, call) => serve('embedder', call, texts, async (text) => unitSum(await windowSums(text, call))),
    embedWindows: (texts, call) =>
      serve('embedder', call, texts, async (text) => (await windowSums(text, call)).map((sum) => unitSum([sum]))),
    rerank: (query, passages, call) =>
      serve('reranker', call, passages, (passage) =>
        inTurn('reranker', { urgent: true, ...call }, (child) => child.call('score', query, passage)),
      ),
    obstacle,
    async fetch(role, signal) {
      await fetchParts(settings, role, signal);
      failures.delete(role);
    },
    stop() {
      stopped.abort(new ModelUnavailable('model_unreachable', 'Nightloom is stopping.'));
      endProcess();
    },
  };
}
