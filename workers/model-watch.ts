import { type Job, usesModel } from '../activities/job.ts';
import type { Services } from '../activities/services.ts';
import { isLeftDeferred } from '../activities/store/runs.ts';
import { outsideBacklogHours } from '../activities/sweep/pages.ts';
import { embedModelOf } from '../models/embed-model-store.ts';
import { isBuiltIn } from '../models/encoders/catalogue.ts';
import { chosenModels, clearAbsences, listAbsences, modelPause } from '../models/store.ts';
import { hasRows } from '../platform/db/database.ts';
import { oweWakeup, oweWakeups } from '../platform/db/wakeups.ts';
import { type Loop, startLoop } from '../platform/loop.ts';
import { messageOf } from '../platform/problem.ts';
import { configuredModels, modelOf, modelWatchIntervalMs } from '../platform/settings.ts';
import { SECOND } from '../workflows/rules/duration.ts';

const LOOK_LIMIT_MS = 3 * SECOND;
const MEANWHILE = 'Links and tags do not need it, and the rest follows by itself when it is there.';
const WITHOUT_VECTORS = 'Until then, search goes by keywords alone.';

/**
 * Deferred work has a timer of its own, which backs off. This cuts the wait short when a model appears, a pause ends
 * or the backlog's hours begin, and says what is missing. It asks the server only while something is.
 */
export function watchModel(services: Services, served: Job[], say: (line: string) => void): Loop {
  const { db, settings, modelServer, log } = services;
  const jobs = served.filter(usesModel);
  const neededNow = () =>
    [
      ...new Set(jobs.flatMap((job) => (job.embeds ? (settings.embedModel ?? []) : modelOf(settings, job.name)))),
    ].filter((model) => !isBuiltIn(model));
  /** Whatever held work back at the last look. Something may have ended while this process was not running. */
  let obstacles = ['start'];
  let needed = neededNow();
  let missing = needed;
  let said: string[] = [];

  /** Wakes the work that waits for the model, if `wake`, and says whether there is any. */
  async function waiting(wake: boolean): Promise<boolean> {
    let found = false;
    for (const { name, keyed } of jobs) {
      const perUser = keyed?.perUser;
      const waits = perUser ? await hasRows(db, perUser.waitingForModel) : await isLeftDeferred(db, name);
      if (waits && wake)
        await (perUser ? oweWakeups(db, name, 'retry', perUser.waitingForModel) : oweWakeup(db, name, 'retry'));
      found ||= Boolean(waits);
    }
    if (wake) services.nudge();
    return found;
  }

  async function look(models: string[]): Promise<{ model: string; reason: string }[]> {
    if (models.length === 0) return [];
    try {
      const installed = await modelServer.models(AbortSignal.timeout(LOOK_LIMIT_MS));
      return models.flatMap((model) => {
        const reason = modelServer.lacks(model, installed)?.message;
        return reason ? { model, reason } : [];
      });
    } catch (error) {
      const reason =
        (error as Error).name === 'TimeoutError' ? `${modelServer.title} does not answer.` : messageOf(error);
      return models.map((model) => ({ model, reason }));
    }
  }

  return startLoop(log, 'model watch', async () => {
    if (jobs.length === 0) return null;
    // Another model has become the default.
    if (String(needed) !== String(neededNow())) missing = needed = neededNow();
    const recorded = (await listAbsences(db)).filter(({ model }) => !isBuiltIn(model));
    const embedModel = recorded.length > 0 ? await embedModelOf(services) : settings.embedModel;
    const inUse = recorded.length > 0 ? [...configuredModels(settings), embedModel, ...(await chosenModels(db))] : [];
    const absences = recorded.filter(({ model }) => inUse.includes(model));
    const away = await look([...new Set([...missing, ...absences.map(({ model }) => model)])]);
    const back = missing.filter((model) => !away.some((each) => each.model === model));
    const there = absences.filter(({ model }) => !away.some((each) => each.model === model));

    const now = [
      ...away.map(({ model }) => `model ${model}`),
      ...((await modelPause(db)) ? ['pause'] : []),
      ...(outsideBacklogHours(settings) ? ['hours'] : []),
    ];
    const ended = obstacles.some((obstacle) => !now.includes(obstacle));
    const awaited = (ended || there.length > 0) && (await waiting(ended));
    const over = recorded.filter(
      (absence) =>
        !absences.includes(absence) || (there.includes(absence) && (!awaited || back.includes(absence.model))),
    );
    if (over.length > 0)
      await clearAbsences(
        db,
        over.map(({ model }) => model),
      );

    const refused = there.filter(
      (absence) => !over.includes(absence) && ['model_refused', 'model_failing'].includes(absence.code),
    );
    // With the server itself away, every model has the same reason, which is said once.
    const onlyVectors = (reason: string) => away.every((each) => each.reason !== reason || each.model === embedModel);
    const advice = away.map(({ reason }) => `${reason}\n${onlyVectors(reason) ? WITHOUT_VECTORS : MEANWHILE}`);
    const lines = [...new Set([...advice, ...refused.map(({ reason }) => reason)])];
    for (const line of lines) if (!said.includes(line)) say(line);
    if (said.length > 0) for (const model of back) say(`${model} is there. Model work goes on.`);
    [obstacles, missing, said] = [
      now,
      away.map(({ model }) => model).filter((model) => needed.includes(model) || inUse.includes(model)),
      lines,
    ];
    return modelWatchIntervalMs(settings);
  });
}
