import { messageOf } from '../../../platform/problem.ts';
import { type FolderView, type OpenFolder, openFolder } from '../files/folder.ts';
import { watchFolder } from '../files/watch.ts';
import { createVoice } from './messages.ts';
import type { VaultReport, WatchOptions } from './options.ts';
import { runPass } from './pass.ts';
import { onWaking } from './wake-ups.ts';

const QUIET_MS = 300;
const MAX_WAIT_MS = 5000;
const FIRST_RETRY_MS = 500;
const MAX_RETRY_MS = 30_000;

const signatureOf = ({ identity, rules }: OpenFolder) => `${identity}/${rules.hash}`;

/** Runs one pass at a time. Events only say where to look: what happened is always worked out from the disk. */
export class VaultWatcher {
  readonly #options: WatchOptions;
  readonly #voice;
  readonly #stopping = new AbortController();
  #subscription?: { to: string; failed: boolean; close(): Promise<void> };
  /** The last pass's view, and the paths touched since. */
  #view?: FolderView;
  readonly #touched = new Set<string>();
  #listEverything = true;
  #owedSinceMs?: number;
  #running?: Promise<unknown>;
  #timer?: NodeJS.Timeout;
  #backstops: NodeJS.Timeout[] = [];
  #retryMs = FIRST_RETRY_MS;
  readonly #errorsSaid = new Set<string>();

  constructor(options: WatchOptions) {
    this.#options = options;
    this.#voice = createVoice(options.say);
  }

  async start(): Promise<VaultReport> {
    const first = this.#pass(true);
    this.#running = first;
    try {
      const report = await first;
      this.#setBackstops();
      this.#scheduleNext(report);
      return report;
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  /** Starts with nobody waiting: the first pass is reported and retried like any other. */
  resume(): void {
    this.#setBackstops();
    this.#running = this.#run();
  }

  /** Without a path, anything may have changed. */
  notice(path?: string): void {
    if (path === undefined) this.#listEverything = true;
    else this.#touched.add(path);
    this.#owedSinceMs ??= performance.now();
    if (!this.#running) this.#runIn(Math.min(QUIET_MS, this.#owedSinceMs + MAX_WAIT_MS - performance.now()));
  }

  /** Unlike an event, this does not put off a pass that is already owed. */
  rescan(): void {
    if (this.#owedSinceMs === undefined) this.notice();
    this.#listEverything = true;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    clearTimeout(this.#timer);
    await this.#running?.catch(() => {});
    this.#backstops.forEach(clearInterval);
    await this.#subscription?.close();
  }

  #setBackstops(): void {
    const rescan = () => this.rescan();
    this.#backstops = [setInterval(rescan, Math.min(this.#options.rescanEveryMs, 2 ** 31 - 1)), onWaking(rescan)];
  }

  #runIn(delayMs: number): void {
    clearTimeout(this.#timer);
    if (this.#stopping.signal.aborted) return;
    this.#timer = setTimeout(() => (this.#running = this.#run()), Math.max(0, delayMs));
  }

  async #run(): Promise<void> {
    let report: VaultReport | undefined;
    try {
      report = await this.#pass(false);
      this.#options.onSynced(report);
    } catch (error) {
      this.#complain(error);
    }
    this.#scheduleNext(report);
  }

  /** No event tells of a database that is back, a disk that is plugged in or a limit that was raised. */
  #scheduleNext(report: VaultReport | undefined): void {
    this.#running = undefined;
    const troubled = !report || report.held !== null || this.#subscription?.failed;
    if (troubled) {
      this.#listEverything = true;
      this.#runIn(this.#retryMs);
      this.#retryMs = Math.min(this.#retryMs * 2, MAX_RETRY_MS);
    } else {
      this.#retryMs = FIRST_RETRY_MS;
      this.#errorsSaid.clear();
    }
    if (report && this.#owedSinceMs !== undefined) this.#runIn(QUIET_MS);
  }

  #complain(error: unknown): void {
    if (this.#stopping.signal.aborted || this.#errorsSaid.has(messageOf(error))) return;
    this.#errorsSaid.add(messageOf(error));
    this.#options.onError(error);
  }

  /** Watches anew if the folder was replaced, its rules changed or watching failed. */
  async #subscribe(): Promise<void> {
    const { folder } = this.#options;
    const open = await openFolder(folder);
    const to = 'fault' in open ? undefined : signatureOf(open);
    if (to === this.#subscription?.to && !this.#subscription?.failed) return;
    await this.#subscription?.close();
    this.#subscription = undefined;
    this.#listEverything = true;
    if ('fault' in open || !to) return;

    const subscription = { to, failed: false, close: async () => {} };
    const { close } = await watchFolder(folder, open.rules, {
      onChange: (path) => this.notice(path),
      onError: (problem) => {
        if (!subscription.failed && !this.#running) this.notice();
        subscription.failed = true;
        this.#complain(problem);
      },
    });
    this.#subscription = Object.assign(subscription, { close });
  }

  async #pass(first: boolean): Promise<VaultReport> {
    await this.#subscribe();
    const since = this.#view && !this.#listEverything ? { view: this.#view, touched: [...this.#touched] } : undefined;
    this.#touched.clear();
    this.#listEverything = false;
    this.#owedSinceMs = undefined;

    // Flags speak of the moment when they were given. An hour later, --force would accept an unplugged disk.
    const { remember, rememberedOnly = remember } = this.#options;
    const spent = { force: false, indexOnly: [], remember: false, rememberedOnly, onProgress: undefined };
    const options = first ? this.#options : { ...this.#options, ...spent };
    const signal = this.#stopping.signal;
    const watched = this.#view !== undefined;
    const { report, view } = await runPass({ options, voice: this.#voice, watched, since, signal });
    this.#view = view;
    if (view && this.#subscription?.to !== signatureOf(view)) this.notice();
    return report;
  }
}
