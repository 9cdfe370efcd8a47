import { defineJob, type Job, type Scope, type StepContext } from '../../activities/job.ts';
import { addCounts } from '../../activities/store/runs.ts';
import { persistently } from '../../activities/sweep/commit.ts';
import { sourceNoteKeys } from '../../platform/db/source-notes.ts';
import { Problem } from '../../platform/problem.ts';
import { DAY } from '../../workflows/rules/duration.ts';
import type { Item } from '../../workflows/rules/run.ts';
import { COMMAND_LIMIT_MS } from '../../workflows/rules/time-limits.ts';
import { type Progress, saveBatch } from './batches.ts';
import { findInstalled, readInstalled } from './installed.ts';
import { keyPrefixOf, PLUGIN_JOB, sourceOf } from './manifest.ts';
import { runPlugin } from './process.ts';
import { checkSettings, splitSecrets } from './settings.ts';
import { claimSync, dueSyncs, finishSync } from './store.ts';

const manifestOf = async ({ id }: Item, { settings }: Scope) => (await findInstalled(settings.plugins, id))?.manifest;

export const pluginSync: Job = defineJob({
  name: PLUGIN_JOB,
  summary: 'Runs the plugins that users have turned on, each at the interval of its manifest, and saves their notes.',
  // These are the backstop. Each run sets a timer for the next plugin that is due.
  triggers: { every: 'sweep', startup: true },

  steps: [
    {
      name: 'sync',
      executor: 'command',
      limitMs: async (item, scope) => (await manifestOf(item, scope))?.limitMs ?? COMMAND_LIMIT_MS,
      retryWithinMs: async (item, scope) => (await manifestOf(item, scope))?.intervalMs ?? DAY,

      async due({ settings, explicit, run }) {
        const installed = await readInstalled(settings.plugins);
        const timing = installed.map(({ id, version, manifest }) => ({ id, version, ms: manifest?.intervalMs }));
        return dueSyncs(timing, explicit ? (run?.started_at ?? new Date()) : null);
      },

      run: sync,
    },
  ],
});

async function sync({ user, id: plugin }: Item, { services, settings, run, signal, commit }: StepContext) {
  const { db } = services;
  const installed = await findInstalled(settings.plugins, plugin);
  if (!installed) throw new Problem('not_found', `The plugin ${plugin} is not installed on the worker that ran it.`);
  const { manifest, folder, error } = installed;
  if (!manifest) throw new Problem('invalid', `The plugin ${plugin} cannot run. ${error}`);
  const claim = await persistently(db, signal, (tx) => claimSync(tx, { user: user ?? '', plugin }));
  if (!claim) return;

  const given = { ...claim.settings, ...claim.secrets };
  const secrets = Object.values({ ...splitSecrets(manifest, given).secrets, ...claim.secrets }).map(String);
  const keys = await sourceNoteKeys(db, { user: claim.user, source: sourceOf(plugin) });
  const input = {
    // The manifest may have changed since they were given.
    settings: checkSettings(manifest, given, claim.byOperator),
    cursor: claim.cursor,
    keys: keys.map((key) => key.slice(keyPrefixOf(plugin).length)),
    allow_private_urls: settings.allowPrivateUrls,
  };

  let progress: Progress = { changes: 0, warnings: [] };
  const batches = runPlugin({ folder, command: manifest.command, input, secrets, home: settings.home, signal });
  for await (const batch of batches) {
    const saving = { claim, batch, secrets, before: progress };
    if (batch.cursor === undefined) {
      await commit(async (tx) => {
        const { counts, changes } = await saveBatch(tx, saving);
        await finishSync(tx, claim);
        return { ...counts, processed: Math.min(1, changes) };
      });
    } else {
      progress = await persistently(db, signal, async (tx) => {
        const saved = await saveBatch(tx, saving);
        await addCounts(tx, run.id, saved.counts);
        return saved;
      });
    }
    services.nudge();
  }
}
