import { DAY, MINUTE } from '../../workflows/rules/duration.ts';
import { backoffMs } from '../../workflows/rules/retry.ts';

export const FEED_JOB = 'rss';
export const MAX_FEED_BYTES = 25 * 1024 * 1024;
export const MAX_ENTRIES = 20_000;
export const FIRST_FETCH_ENTRIES = 100;
export const MAX_FEEDS = 5000;
export const MAX_OPML_BYTES = 5 * 1024 * 1024;
export const MAX_URL_CHARACTERS = 2048;
export const INTERVAL_MINUTES = { least: 15, usual: 60, most: 30 * 24 * 60 };
/** After this many failures in a row, the user is told. */
export const FAILURES_BEFORE_NOTICE = 3;

export const feedSource = (id: number) => `feed:${id}`;
export const entryKey = (folder: string, name: string) => `feeds/${folder}/${name}.md`;

/** An entry of any format. */
export interface Entry {
  guid: string | undefined;
  link: string | undefined;
  /** Plain text. */
  title: string | undefined;
  html: string;
  /** What the addresses in `html` are relative to. */
  baseUrl: string;
  enclosures: string[];
  /** As the feed writes it, and as it reads. */
  writtenDate: string | undefined;
  date: Date | undefined;
}

/** Why a poll failed. The message is for the feed's owner, and may quote the feed. */
export interface FeedFailure {
  code: string;
  message: string;
  /** The server asked not to be asked for a while. */
  quiet?: { host: string; ms: number };
}

/** A server that says when to come back is taken at its word, until it has done so too often in a row. */
export function waitAfterFailureMs(intervalMinutes: number, failuresBefore: number, { quiet }: FeedFailure): number {
  if (quiet && failuresBefore + 1 < FAILURES_BEFORE_NOTICE) return quiet.ms;
  return backoffMs(intervalMinutes * MINUTE, failuresBefore, DAY);
}
