import { STATUS_CODES } from 'node:http';
import { type OutboundResponse, request } from '../../platform/http/outbound.ts';
import { OutboundError } from '../../platform/http/outbound-error.ts';
import { parseRetryAfter } from '../../platform/http/retry-after.ts';
import { type FeedFailure, MAX_FEED_BYTES } from './feed.ts';
import { movedUrl, withoutLogin } from './feed-url.ts';
import type { FeedFile } from './read-feed.ts';

const ACCEPT = 'application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8';

export interface Validators {
  etag: string | null;
  lastModified: string | null;
}

export interface Fetched extends Validators {
  /** Missing when the feed has not changed. */
  file: FeedFile | undefined;
  /** Where it says that it now lives for good. */
  movedTo: string | undefined;
}

/** One that could not be sent back would fail every later poll. */
const validator = (header: string | undefined) => (header && /^[ -~]{1,1000}$/.test(header) ? header : null);

function refusalOf({ status, headers, url }: OutboundResponse): FeedFailure {
  const { host } = new URL(url);
  const message = `${host} answered ${[status, STATUS_CODES[status]].join(' ').trim()}.`;
  const ms = parseRetryAfter(headers['retry-after'], new Date());
  return { code: `http_${status}`, message, ...(ms !== undefined && { quiet: { host, ms } }) };
}

export async function fetchFeed(
  { url, etag, lastModified }: Validators & { url: string },
  { allowPrivate, signal }: { allowPrivate: boolean; signal: AbortSignal },
): Promise<Fetched | FeedFailure> {
  const headers = {
    accept: ACCEPT,
    'accept-encoding': 'gzip, br',
    ...(etag && { 'if-none-match': etag }),
    ...(lastModified && { 'if-modified-since': lastModified }),
  };
  try {
    const answer = await request({ url, headers, allowPrivate, signal, maxBytes: MAX_FEED_BYTES });
    const movedTo = answer.movedPermanently ? movedUrl(url, answer.url) : undefined;
    if (answer.status === 304 && (etag || lastModified)) return { file: undefined, movedTo, etag, lastModified };
    if (answer.status < 200 || answer.status >= 300) return refusalOf(answer);
    return {
      file: { bytes: answer.body, contentType: answer.headers['content-type'], url: withoutLogin(answer.url) },
      movedTo,
      etag: validator(answer.headers.etag),
      lastModified: validator(answer.headers['last-modified']),
    };
  } catch (error) {
    if (error instanceof OutboundError) return { code: error.code, message: error.message };
    throw error;
  }
}
