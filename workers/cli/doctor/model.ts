import { type Job, refusesReasoning, usesModel } from '../../../activities/job.ts';
import { connectModelServer } from '../../../models/connect.ts';
import { ModelUnavailable } from '../../../models/errors.ts';
import { reasoningRefusal } from '../../../models/gate.ts';
import { modelOf, type Settings } from '../../../platform/settings.ts';
import { SECOND } from '../../../workflows/rules/duration.ts';
import { runningService } from '../../home.ts';
import { type Check, failed, ok, skipped, warning } from './check.ts';

const soon = () => AbortSignal.timeout(5 * SECOND);

const adviceOf = (error: unknown) =>
  error instanceof ModelUnavailable ? error.message : 'The model server is silent. Restart it.';

export async function checkModels(given: Settings, jobs: Job[]): Promise<Check[]> {
  const name = given.compatibleServer ? 'server' : 'ollama';
  const askers = jobs.filter((job) => usesModel(job) && (!job.embeds || given.embedModel));
  if (askers.length === 0) return [skipped(name, 'No job here uses a model.')];
  const server = connectModelServer(given);
  const settings = { ...given };
  try {
    const listed = await server.models(soon());
    if (!given.modelIsNamed) settings.model = server.defaultModel(listed) ?? given.model;
  } catch (error) {
    return given.compatibleServer || given.ollamaIsNamed || (await runningService(given.home))
      ? [failed(name, 'It does not answer, so only work without a model is done.', adviceOf(error))]
      : [skipped(name, 'None answers. `nightloom up` brings its own.')];
  }

  async function checkModel(model: string): Promise<Check> {
    const unusable = (mend: string) => failed('model', `${model} cannot be used.`, mend);
    const strict = askers.some((job) => refusesReasoning(job) && modelOf(settings, job.name) === model);
    return server.inspect(model, soon()).then(
      ({ reasoning }) => (reasoning && strict ? unusable(reasoningRefusal(model)) : ok('model', model)),
      (error) => unusable(adviceOf(error)),
    );
  }
  const checkEmbedding = (model: string): Promise<Check> =>
    server.inspect(model, soon(), 'embedding').then(
      () => ok('embedding', model),
      (error) => warning('embedding', `${model} cannot be used, so search goes by keywords alone.`, adviceOf(error)),
    );
  const models = new Set(askers.filter((job) => !job.embeds).map((job) => modelOf(settings, job.name)));
  const embedding =
    settings.embedModel && askers.some((job) => job.embeds) ? [checkEmbedding(settings.embedModel)] : [];
  return [ok(name, server.url), ...(await Promise.all([...[...models].map(checkModel), ...embedding]))];
}
