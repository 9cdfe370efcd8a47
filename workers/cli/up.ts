import { join } from 'node:path';
import { Option } from 'commander';
import { credentials } from '../../features/accounts/index.ts';
import type { CliCommand } from '../../features/feature.ts';
import {
  describeImport,
  handOverVault,
  keepVaults,
  readVaultsOnce,
  type VaultFlags,
  withVaultFlags,
} from '../../features/vaults/index.ts';
import { Problem } from '../../platform/problem.ts';
import type { Settings } from '../../platform/settings.ts';
import { type Lifetime, withLifetime } from '../../platform/system/lifetime.ts';
import { columns, jsonOption, report, say } from '../../platform/system/terminal.ts';
import { lockHome, operatorToken, publishService, runningService, withdrawService } from '../home.ts';
import { loadJobs, locateModule } from '../jobs.ts';
import { openServerLog } from '../servers/server-log.ts';
import { startServers } from '../servers/start.ts';
import { readSettings } from '../settings.ts';
import { prepareDatabase, wire } from '../wiring.ts';
import { backgroundLog } from './background.ts';
import { followBuilds } from './builds.ts';
import { connect, STOP_WITHIN_MS } from './connection.ts';
import { followDownloads } from './downloads.ts';
import { describeSummary, doAllThatIsDue } from './once.ts';

interface Flags extends VaultFlags {
  vault?: string;
  once?: boolean;
  /** Started by `nightloom mcp`, with its output going to the background log. */
  background?: boolean;
  json?: boolean;
  schedulerDisabled?: boolean;
  enableScheduler?: boolean;
}

/** What another command needs to see this service's settings, from whatever folder it is run. */
function sharedEnvironment({ home, jobModules, plugins }: Settings): Record<string, string> {
  const own = Object.entries(process.env).filter(([name]) =>
    /^(NIGHTLOOM|TEMPORAL|SCHEDULER)_|^(OLLAMA_HOST|HF_ENDPOINT)$/.test(name),
  );
  return {
    ...Object.fromEntries(own),
    NIGHTLOOM_HOME: home,
    NIGHTLOOM_JOB_MODULES: jobModules.map(locateModule).join(','),
    NIGHTLOOM_PLUGINS: plugins.join(','),
  };
}

async function handOver(vault: string, flags: Flags, lifetime: Lifetime): Promise<void> {
  const { services } = await connect(lifetime, { needsService: true });
  const handed = await Promise.race([lifetime.interrupted, handOverVault(services, vault, flags)]);
  if (!handed) throw lifetime.signal.reason;
  const { imported, watched } = handed;
  const { home } = services.settings;
  report(flags, { home, watched, import: imported }, () => [
    describeImport(imported),
    `Nightloom is already running in ${home}, and ${watched ? 'now watches' : 'does not watch'} this folder.`,
  ]);
  if (imported.held) process.exitCode = 1;
}

async function up(flags: Flags, lifetime: Lifetime): Promise<void> {
  const { signal, defer } = lifetime;
  const { vault, once } = flags;
  const scheduler = !once && !flags.schedulerDisabled;
  if (vault === undefined && (flags.user || flags.indexOnly || flags.force)) {
    throw new Problem('usage', '--user, --index-only and --force go with --vault DIR.');
  }
  const settings = readSettings(process.env);
  const { home } = settings;
  if (vault !== undefined && !once && (await runningService(home))?.apiUrl) return handOver(vault, flags, lifetime);
  const jobs = await loadJobs(settings);

  const lock = await lockHome(home);
  defer(() => lock.release());
  // An open log is rotated as it grows.
  if (flags.background) defer((await openServerLog(backgroundLog(home))).close);
  const token = settings.token ?? (await operatorToken(home));
  // Only this command and `worker` need Temporal's native worker, which takes a while to load.
  const loading = Promise.all([import('../service.ts'), import('../http/server.ts')]);
  const servers = await startServers(settings, lifetime);
  const [{ startService }, { startApi }] = await loading;
  if (signal.aborted && !once) return;

  const wiring = wire(settings, jobs, servers);
  const { services } = wiring;
  defer(wiring.close, STOP_WITHIN_MS);
  await prepareDatabase(services.db);
  let ready = false;
  const { databaseUrl, temporalUiUrl, temporal } = servers;
  const isReady = () => ready && !signal.aborted;
  const api = once ? undefined : await startApi(services, { token, isReady, temporalUiUrl });
  if (api) defer(api.stop, STOP_WITHIN_MS);
  // Nobody sees what a service in the background says, and `--once` does not stay for a download.
  const fetch = once ? 'never' : flags.background ? 'when asked' : 'unasked';
  const service = await startService(wiring, { role: 'all', scheduler, fetch, say });
  defer(service.stop, STOP_WITHIN_MS);
  defer(followDownloads(services).stop);

  const addresses = {
    apiUrl: api?.url ?? '',
    databaseUrl,
    temporalAddress: temporal.address,
    temporalKey: temporal.key,
    temporalUiUrl,
  };
  await publishService(home, { pid: process.pid, ...addresses, scheduler, env: sharedEnvironment(settings) });
  defer(() => withdrawService(home));
  if (flags.schedulerDisabled) {
    say(
      temporal.embedded
        ? 'The scheduler is off: no timed or start-up run takes place.'
        : 'The scheduler is off here. Schedules on the shared Temporal are left alone, and go on firing.',
    );
  }

  const stopped = Promise.race([lifetime.interrupted, service.ended]).then(() => undefined);
  const imported = await Promise.race([
    stopped,
    (once ? readVaultsOnce : keepVaults)(services, lifetime, vault, flags),
  ]);
  if (imported) {
    say(describeImport(imported));
    defer(followBuilds(services, imported.user, { announce: !once }).stop, STOP_WITHIN_MS);
  }

  if (!api) {
    const summary = await Promise.race([stopped, doAllThatIsDue(services, imported?.user, signal)]);
    if (!summary) throw signal.reason;
    report(flags, { ...summary, import: imported ?? null }, () => describeSummary(summary));
    if (imported?.held || Object.values(summary.jobs).some(({ outcome }) => outcome === 'failed')) process.exitCode = 1;
    return;
  }
  if (signal.aborted) return;
  // In the background the link would only end up in a log.
  const page = flags.background ? api.url : await credentials(services.db, token).link(api.url, imported?.user);
  ready = true;
  const tokenFile = settings.token ? null : join(home, 'token');
  report(
    flags,
    { page, api: api.url, temporal: temporal.address, temporal_ui: temporalUiUrl ?? null, token_file: tokenFile, home },
    () => [
      `Nightloom is running. ${flags.background ? '`nightloom down`' : 'Ctrl-C'} stops it.`,
      ...columns([
        ['  Page', page],
        ['  API', api.url],
        temporalUiUrl ? ['  Temporal UI', temporalUiUrl] : ['  Temporal', temporal.address],
        ['  Token', tokenFile ? `in ${tokenFile}` : 'from NIGHTLOOM_TOKEN'],
      ]),
    ],
  );
  await stopped;
  say('Stopping.');
}

export const upCommand: CliCommand = (program) => {
  const command = program
    .command('up')
    .description('run everything: servers where none is given, Schedules, workers and the API')
    .option('--vault <dir>', 'also import a folder of notes, and watch it from now on');
  withVaultFlags(command)
    .option('--once', 'do all that is due, print a summary and exit')
    .option('--scheduler-disabled', 'make no timed or start-up runs')
    .option('--enable-scheduler', 'make timed and start-up runs (the default)')
    .on('option:enable-scheduler', () => command.setOptionValue('schedulerDisabled', false))
    .addOption(new Option('--background').hideHelp())
    .addOption(jsonOption())
    .action((flags: Flags) => withLifetime((lifetime) => up(flags, lifetime)));
};
