import { existsSync } from 'node:fs';
import { access, constants, readFile, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { type Job, refusesReasoning, usesModel } from '../../../activities/job.ts';
import { diskFull } from '../../../features/monitoring/index.ts';
import { ModelUnavailable } from '../../../models/errors.ts';
import { reasoningRefusal } from '../../../models/gate.ts';
import { connectOllama } from '../../../models/ollama.ts';
import { packagePath } from '../../../platform/package-root.ts';
import { messageOf } from '../../../platform/problem.ts';
import { modelOf, type Settings } from '../../../platform/settings.ts';
import { isDiskFull } from '../../../platform/system/disk.ts';
import { SECOND } from '../../../workflows/rules/duration.ts';
import { type Check, failed, ok, skipped, warning } from './check.ts';

const OLLAMA_LIMIT_MS = 5 * SECOND;

export async function checkNode(): Promise<Check> {
  const least = JSON.parse(await readFile(packagePath('package.json'), 'utf8')).engines.node.replace('>=', '');
  const { node } = process.versions;
  return node.localeCompare(least, 'en', { numeric: true }) >= 0
    ? ok('node', node)
    : failed('node', `Node ${node} is too old.`, `Install Node ${least} or newer.`);
}

/** Makes nothing: a home that does not exist yet is judged by the folder that it would be made in. */
export async function checkHome({ home }: Settings): Promise<Check> {
  let nearest = resolve(home);
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    if (!(await stat(nearest)).isDirectory()) throw new Error(`${nearest} is not a folder`);
    await access(nearest, constants.W_OK | constants.X_OK);
    if (isDiskFull(nearest)) return failed('home', diskFull(home).what, diskFull(home).mend);
    return ok('home', nearest === resolve(home) ? home : `${home}, which the first start makes`);
  } catch (error) {
    const mend = 'Set NIGHTLOOM_HOME to a folder that you may write to.';
    return failed('home', `${home} cannot be used (${messageOf(error)}).`, mend);
  }
}

const adviceOf = (error: unknown) =>
  error instanceof ModelUnavailable ? error.message : 'Ollama is silent. Restart it.';

export async function checkOllama(settings: Settings, jobs: Job[]): Promise<Check[]> {
  const askers = jobs.filter((job) => usesModel(job) && (!job.embeds || settings.embedModel));
  if (askers.length === 0) return [skipped('ollama', 'No job here uses a model.')];
  const ollama = connectOllama(settings.ollamaUrl);
  try {
    await ollama.models(AbortSignal.timeout(OLLAMA_LIMIT_MS));
  } catch (error) {
    return [failed('ollama', 'It does not answer, so only work without a model is done.', adviceOf(error))];
  }

  async function checkModel(model: string): Promise<Check> {
    const unusable = (mend: string) => failed('model', `${model} cannot be used.`, mend);
    const strict = askers.some((job) => refusesReasoning(job) && modelOf(settings, job.name) === model);
    return ollama.inspect(model, AbortSignal.timeout(OLLAMA_LIMIT_MS)).then(
      ({ reasoning }) => (reasoning && strict ? unusable(reasoningRefusal(model)) : ok('model', model)),
      (error) => unusable(adviceOf(error)),
    );
  }
  const checkEmbedding = (model: string): Promise<Check> =>
    ollama.inspect(model, AbortSignal.timeout(OLLAMA_LIMIT_MS), 'embedding').then(
      () => ok('embedding', model),
      (error) => warning('embedding', `${model} cannot be used, so search goes by keywords alone.`, adviceOf(error)),
    );
  const models = new Set(askers.filter((job) => !job.embeds).map(({ name }) => modelOf(settings, name)));
  const embedding =
    settings.embedModel && askers.some((job) => job.embeds) ? [checkEmbedding(settings.embedModel)] : [];
  return [ok('ollama', ollama.url), ...(await Promise.all([...[...models].map(checkModel), ...embedding]))];
}
