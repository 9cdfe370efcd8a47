import { setTimeout as sleep } from 'node:timers/promises';
import type { Services } from '../../activities/services.ts';
import type { CliCommand } from '../../features/feature.ts';
import { listDownloads } from '../../models/downloads.ts';
import { adoptDefaultModel, readFetchRequest, requestFetch } from '../../models/supply-store.ts';
import { type Loop, startLoop } from '../../platform/loop.ts';
import { Problem } from '../../platform/problem.ts';
import { progress } from '../../platform/system/progress.ts';
import { argument, jsonOption, report, say } from '../../platform/system/terminal.ts';
import { modelName } from '../../platform/user-settings.ts';
import { SECOND } from '../../workflows/rules/duration.ts';
import { runningService } from '../home.ts';
import { servedJobs } from '../jobs.ts';
import { supplyModels } from '../model-supply.ts';
import { STOP_WITHIN_MS, withServices } from './connection.ts';

/** Shows all downloads as one line, since a terminal has only one that it can rewrite. */
export function followDownloads({ settings, log }: Services): Loop {
  let shown = { label: '', show: progress('', '') };
  return startLoop(log, 'display of downloads', async () => {
    const downloads = await listDownloads(settings);
    const label = `Fetching ${downloads.map((each) => each.label.replace(/^The /, 'the ')).join(' and ')}`;
    if (label !== shown.label) shown = { label, show: progress(label, 'MB') };
    const megabytes = (field: 'doneBytes' | 'totalBytes') =>
      Math.round(downloads.reduce((total, each) => total + each[field], 0) / 1e6);
    shown.show(megabytes('doneBytes'), megabytes('totalBytes'));
    return SECOND;
  });
}

const asModel = argument((text) => modelName.safeParse(text).data, 'a model name such as qwen3.5:0.8b');

export const fetchModelCommand: CliCommand = (program) => {
  program
    .command('fetch-model')
    .description('fetch the chat model if it is missing')
    .argument('[model]', 'also fetch this one', asModel)
    .addOption(jsonOption())
    .action((model: string | undefined, flags) =>
      withServices(
        async (services, { service, lifetime: { defer, signal } }) => {
          const { db, settings, jobs } = services;
          await requestFetch(db, settings, model);
          defer(followDownloads(services).stop);
          if (service) say('The service is fetching what is missing, and goes on if you press Ctrl-C.');
          else {
            const supply = await supplyModels(services, servedJobs(jobs, settings), { fetch: 'when asked', say });
            defer(supply.stop, STOP_WITHIN_MS);
          }
          for (let request = await readFetchRequest(db); request; request = await readFetchRequest(db)) {
            if (request.error) throw new Problem('unavailable', request.error);
            if (service && !(await runningService(settings.home)))
              throw new Problem('unavailable', 'The service has stopped. It goes on fetching at its next start.');
            await sleep(SECOND / 4, null, { signal });
          }
          await adoptDefaultModel(db, settings);
          const ready = model ?? settings.model;
          report(flags, { model: ready }, () => `${ready} is ready.`);
        },
        { makesDatabase: true },
      ),
    );
};
