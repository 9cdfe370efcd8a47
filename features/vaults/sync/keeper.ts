import type { Services } from '../../../activities/services.ts';
import { type Loop, startLoop } from '../../../platform/loop.ts';
import { messageOf } from '../../../platform/problem.ts';
import { SECOND } from '../../../workflows/rules/duration.ts';
import { setWatchError, type VaultPlace, watchedVaults } from '../store.ts';
import type { VaultReport, WatchOptions } from './options.ts';
import { VaultWatcher } from './watcher.ts';

/** Another process hands a vault over, or drops one, through the database alone. */
const LOOK_EVERY_MS = 2 * SECOND;

const nameOf = ({ user, folder }: VaultPlace) => JSON.stringify([user, folder]);

/** Keeps one watcher running for each vault that the database says is watched. */
export class VaultKeeper {
  readonly #services;
  readonly #optionsFor;
  readonly #watchers = new Map<string, VaultWatcher>();
  #loop?: Loop;
  #stopped = false;

  constructor(services: Pick<Services, 'db' | 'log'>, optionsFor: (place: VaultPlace) => WatchOptions) {
    this.#services = services;
    this.#optionsFor = optionsFor;
  }

  /** Imports a canonical folder, and remembers it as soon as it is a vault. Rejects if that first pass fails. */
  async add(options: WatchOptions): Promise<VaultReport> {
    const report = await this.#watcherOf({ ...options, remember: true }).start();
    await setWatchError(this.#services.db, options, null);
    return report;
  }

  follow(): void {
    if (this.#stopped) return;
    this.#loop = startLoop(this.#services.log, 'look for watched vaults', async () => {
      const wanted = new Map((await watchedVaults(this.#services.db)).map((place) => [nameOf(place), place]));
      for (const [name, watcher] of this.#watchers) {
        if (wanted.has(name)) continue;
        this.#watchers.delete(name);
        await watcher.stop();
      }
      for (const [name, place] of wanted) {
        if (!this.#watchers.has(name)) this.#watcherOf({ ...this.#optionsFor(place), rememberedOnly: true }).resume();
      }
      return LOOK_EVERY_MS;
    });
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#loop?.stop();
    await Promise.all([...this.#watchers.values()].map((watcher) => watcher.stop()));
  }

  #watcherOf(options: WatchOptions): VaultWatcher {
    // If the database is what fails, health says so by itself.
    const record = (error: string | null) => void setWatchError(options.db, options, error).catch(() => {});
    const watcher = new VaultWatcher({
      ...options,
      onSynced(report) {
        record(null);
        options.onSynced(report);
      },
      onError(error) {
        record(messageOf(error));
        options.onError(error);
      },
    });
    this.#watchers.set(nameOf(options), watcher);
    return watcher;
  }
}
