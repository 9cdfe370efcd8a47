import type { Job } from '../activities/job.ts';
import type { Services } from '../activities/services.ts';
import { isLeftDeferred } from '../activities/store/runs.ts';
import { formatBytes } from '../models/downloads.ts';
import { embedModelOf, forgetRetirement, retireEmbedModel } from '../models/embed-model-store.ts';
import { ENCODERS, isBuiltIn, type Role } from '../models/encoders/catalogue.ts';
import { installedRuntime } from '../models/encoders/files.ts';
import { RUNTIME_BYTES, RUNTIME_LABEL } from '../models/encoders/runtime.ts';
import { ModelUnavailable } from '../models/errors.ts';
import { clearAbsences, listAbsences, recordAbsence } from '../models/store.ts';
import { oweWakeup } from '../platform/db/wakeups.ts';
import { startLoop } from '../platform/loop.ts';
import { modelWatchIntervalMs } from '../platform/settings.ts';
import { formatDuration, MINUTE, SECOND } from '../workflows/rules/duration.ts';
import { backoffMs } from '../workflows/rules/retry.ts';
import { NETWORK_LIMIT_MS } from '../workflows/rules/time-limits.ts';

const FIRST_WAIT_MS = 3 * SECOND;
const LONGEST_WAIT_MS = 5 * MINUTE;
/** Most faults pass soon, so the wait grows only after this many tries. */
const QUICK_TRIES = 20;
const LOOKS_BEFORE_RETIREMENT = 5;
const SAMPLE = 'The kettle is on.';

type Say = (line: string) => void;

async function wake(services: Services, jobs: Job[]): Promise<void> {
  for (const { name } of jobs) await oweWakeup(services.db, name, 'retry');
  services.nudge();
}

/** A pass that fetches one encoder and tries it, whenever it is not known to work, and records why it does not. */
function keepEncoder(services: Services, jobs: Job[], role: Role, say: Say, signal: AbortSignal) {
  const { db, settings, encoders } = services;
  const { name, label, files, loss } = ENCODERS[role];
  let [works, failures, tryAt, said] = [false, 0, 0, ''];

  /** Search does not wait for the embedder while a server's model makes its vectors. */
  const withLoss = async (cause: string) =>
    role === 'embedder' && !isBuiltIn(await embedModelOf(services)) ? cause : `${cause} ${loss}`;

  async function bring() {
    if (encoders.obstacle(role)?.code === 'model_missing' && settings.downloads && failures === 0) {
      const size = formatBytes(files.weights.bytes + files.tokenizer.bytes);
      const runtime = installedRuntime(settings) ? '' : `, with ${RUNTIME_LABEL} (${formatBytes(RUNTIME_BYTES)})`;
      said = `${label} (${size}) is being set up in ${settings.modelCache}${runtime}.`;
      say(said);
      await recordAbsence(db, name, 'model_missing', await withLoss(said));
    }
    await encoders.fetch(role, signal);
    await (role === 'embedder' ? encoders.embed([SAMPLE], { signal }) : encoders.rerank(SAMPLE, [SAMPLE], { signal }));
  }

  return async () => {
    if (works ? !encoders.obstacle(role) : performance.now() < tryAt) return;
    try {
      await bring();
    } catch (error) {
      if (!(error instanceof ModelUnavailable)) throw error;
      const reason = await withLoss(error.message);
      await recordAbsence(db, name, error.code, reason);
      if (reason !== said) say(reason);
      const late = Math.max(0, failures++ - QUICK_TRIES);
      tryAt = performance.now() + backoffMs(Math.min(FIRST_WAIT_MS, settings.retryDelayMs), late, LONGEST_WAIT_MS);
      [works, said] = [false, reason];
      return;
    }
    await clearAbsences(db, [name]);
    const deferred = await Promise.all(jobs.map((job) => isLeftDeferred(db, job.name)));
    if (said) {
      await wake(
        services,
        jobs.filter((job, index) => deferred[index] && !job.keyed?.perUser),
      );
      say(`${label} is ready.`);
    }
    [works, failures, said] = [true, 0, ''];
  };
}

/**
 * A pass that gives up the server's model of the vectors that are here, once it has been away for a whole round of the
 * watchdog and the built-in one can take over. A restart of the server costs no vectors.
 */
function watchKeptModel(services: Services, jobs: Job[], say: Say) {
  const { db, settings, clock, encoders, modelServer } = services;
  let awaySince: number | undefined;

  async function answers(model: string): Promise<boolean> {
    if ((await listAbsences(db)).some((each) => each.model === model && each.code === 'model_failing')) return false;
    return modelServer.inspect(model, AbortSignal.timeout(NETWORK_LIMIT_MS), 'embedding').then(Boolean, () => false);
  }

  return async () => {
    if (settings.embedModel !== undefined) return forgetRetirement(db).then(() => null);
    const model = await embedModelOf(services);
    awaySince = isBuiltIn(model) || (await answers(model)) ? undefined : (awaySince ?? clock.now());
    const awayMs = clock.now() - (awaySince ?? Infinity);
    if (awayMs >= settings.watchdogIntervalMs && !encoders.obstacle('embedder')) {
      await retireEmbedModel(db, model);
      await wake(
        services,
        jobs.filter((job) => job.embeds),
      );
      say(
        `${model} has not answered for ${formatDuration(awayMs)}, so the built-in embedder takes its place. ` +
          `To go back, set NIGHTLOOM_EMBED_MODEL=${model}.`,
      );
      awaySince = undefined;
    }
    return settings.watchdogIntervalMs / LOOKS_BEFORE_RETIREMENT;
  };
}

/** Brings these built-in encoders in the background, says what is missing, and wakes the work that waited for them. */
export function watchEncoders(services: Services, jobs: Job[], roles: Role[], say: Say): { stop(): Promise<void> } {
  const { db, settings, log } = services;
  const stopping = new AbortController();
  const keepers = roles.map((role) => keepEncoder(services, jobs, role, say, stopping.signal));
  async function keepAll() {
    if (!settings.encoders)
      return clearAbsences(
        db,
        roles.map((role) => ENCODERS[role].name),
      ).then(() => null);
    for (const keep of keepers) await keep();
    return modelWatchIntervalMs(settings);
  }
  const loops = [
    startLoop(log, 'encoder watch', keepAll),
    startLoop(log, 'watch on the embedding model', watchKeptModel(services, jobs, say)),
  ];
  return {
    async stop() {
      const stopped = loops.map((loop) => loop.stop());
      stopping.abort();
      await Promise.all(stopped);
    },
  };
}
