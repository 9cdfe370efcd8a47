import { setImmediate as breathe, setTimeout as sleep } from 'node:timers/promises';
import { type Database, isContention } from '../platform/db/database.ts';
import {
  listUnparsed,
  type NoteSource,
  type Parse,
  readSources,
  saveParses,
  type Unparsed,
} from '../platform/db/parses.ts';
import type { Log } from '../platform/log.ts';
import { dialectOf } from '../platform/markdown/conventions.ts';
import { readFrontMatter } from '../platform/markdown/front-matter.ts';
import { parseNote } from '../platform/markdown/parse-note.ts';
import { codeOf } from '../platform/problem.ts';
import { THREAD_MEMORY_MB, type Threads } from '../platform/threads.ts';
import type { AwakeClock } from '../platform/time/awake-clock.ts';
import { formatDuration, SECOND } from '../workflows/rules/duration.ts';
import { PARSE_LIMIT_MS } from '../workflows/rules/time-limits.ts';
import type { Services } from './services.ts';

const PAGE_NOTES = 200;
const PAGE_BYTES = 1_000_000;
/** From this size on, a note is parsed in a thread. */
const LARGE_BYTES = 100_000;
const CATCH_UP_MS = 2 * SECOND;

type Which = { user?: string | null; keys?: string[] };

/** The one step without a model that turns a note into links, headings, tags and chunks. */
export class Parser {
  readonly #db: Database;
  readonly #threads: Threads;
  readonly #clock: AwakeClock;
  readonly #log: Log;
  readonly #zone: string;
  /** Several jobs wake for one write. They take turns, so that a note is parsed once. */
  #turn: Promise<unknown> = Promise.resolve();
  #large: Promise<unknown> | undefined;

  constructor({ db, threads, clock, log, settings }: Pick<Services, 'db' | 'threads' | 'clock' | 'log' | 'settings'>) {
    this.#zone = settings.timezone;
    this.#db = db;
    this.#threads = threads;
    this.#clock = clock;
    this.#log = log;
  }

  /** Parses logged changes for a moment. True when some are left. */
  async catchUp(which: Which): Promise<boolean> {
    const until = performance.now() + CATCH_UP_MS;
    while (performance.now() < until) {
      const page = this.#turn.then(() => this.#parsePage(which));
      this.#turn = page.catch(() => {});
      const left = await page;
      if (left === 'nothing') return false;
      if (left === 'large') await Promise.race([this.#large, sleep(Math.max(0, until - performance.now()))]);
    }
    return true;
  }

  async #parsePage(which: Which): Promise<'nothing' | 'more' | 'large'> {
    const unparsed = await listUnparsed(this.#db, which, PAGE_NOTES);
    const large = unparsed.find((note) => !note.current && note.bytes >= LARGE_BYTES);
    if (large) this.#large ??= this.#parseLarge(large);
    let bytes = 0;
    const page = unparsed.filter((note) => {
      if (!note.current) bytes += note.bytes;
      return note.current || (note.bytes < LARGE_BYTES && bytes <= PAGE_BYTES);
    });
    if (page.length === 0) return large ? 'large' : 'nothing';

    const parses: Parse[] = [];
    const stale = page.filter((note) => !note.current).map((note) => note.id);
    for (const source of await readSources(this.#db, stale)) {
      parses.push({ ...source, parsed: parseNote(source), failed: false });
      await breathe();
    }
    try {
      // Nothing is settled when every note is locked or has changed again. Either way, another wake-up follows.
      return (await saveParses(this.#db, page, parses, this.#zone)) > 0 ? 'more' : 'nothing';
    } catch (error) {
      if (isContention(error)) return 'more';
      throw error;
    }
  }

  /** It goes on in the background, so that its caller can serve other notes meanwhile. */
  async #parseLarge(note: Unparsed): Promise<void> {
    try {
      const sources = await readSources(this.#db, [note.id]);
      const parses = await Promise.all(sources.map((source) => this.#inThread(source)));
      await saveParses(this.#db, [note], parses, this.#zone);
    } catch (error) {
      this.#log.warn({ error, note: note.id }, 'A large note could not be parsed and stored. It will be tried again.');
      await sleep(SECOND);
    } finally {
      this.#large = undefined;
    }
  }

  async #inThread(source: NoteSource): Promise<Parse> {
    const limit = this.#clock.limit(PARSE_LIMIT_MS, () => new Error('Parsing took too long.'));
    try {
      return {
        ...source,
        parsed: await this.#threads.run<typeof parseNote>(
          'platform/markdown/parse-note.ts#parseNote',
          source,
          limit.signal,
        ),
        failed: false,
      };
    } catch (error) {
      if (!limit.signal.aborted && codeOf(error) !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      const { title, tags, aliases, indexOnly } = readFrontMatter(
        source.body,
        dialectOf(source.key, source.conventions),
      );
      const caps = `${formatDuration(PARSE_LIMIT_MS)} or ${THREAD_MEMORY_MB} MB`;
      const warnings = [`Only its front matter was read: the rest takes more than ${caps} to parse. Split the note.`];
      const blank = parseNote({ key: source.key, body: '' });
      return { ...source, parsed: { ...blank, title, tags, aliases, indexOnly, warnings, empty: false }, failed: true };
    } finally {
      limit.clear();
    }
  }
}
