import { decodeHTMLAttribute } from 'entities';
import { ExcessiveJson, parseBoundedJson } from '../../platform/text/bounded-json.ts';
import { decodeText } from '../../platform/text/decode-text.ts';
import type { PolledEntry } from './changes.ts';
import { type FeedFailure, MAX_ENTRIES } from './feed.ts';
import { feedUrl, webUrl } from './feed-url.ts';
import { jsonFeed, type ParsedFeed, XML_FORMATS } from './formats.ts';
import { printOf } from './matching.ts';
import { xmlDocument } from './xml.ts';

export interface FeedFile {
  bytes: Uint8Array;
  contentType?: string | undefined;
  /** Where it came from, without a login. */
  url: string;
}

export interface ReadFeed {
  title: string | undefined;
  entries: PolledEntry[];
  /** Its encoding had to be guessed, or some of its bytes could not be read. */
  misencoded: boolean;
}

const ENTRY_TAG = /<(?:\w{1,40}:)?(?:item|entry)[\s>]/gi;
const NO_FEED = 'The answer is not an RSS, Atom or JSON feed. Check the URL.';
const broken = (what: string): FeedFailure => ({ code: 'broken_feed', message: `The feed ${what}` });
const TOO_MANY: FeedFailure = { code: 'too_large', message: `The feed is over the limit of ${MAX_ENTRIES} entries.` };

/** People often give a site's address for its feed's. */
function noFeed(page: string, url: string): FeedFailure {
  const link = page
    .match(/<link\s[^<>]{0,3000}>/gi)
    ?.find((tag) => /application\/(rss\+xml|atom\+xml|feed\+json)/i.test(tag));
  const href = /\shref\s*=\s*["']?([^"'\s>]+)/i.exec(link ?? '')?.[1];
  const named = feedUrl(webUrl(href && decodeHTMLAttribute(href), url)?.href ?? '');
  return {
    code: 'not_a_feed',
    message: named ? `This is a web page, not a feed. It names the feed ${named}` : NO_FEED,
  };
}

function parseJson(text: string, url: string): ParsedFeed | FeedFailure {
  try {
    const value = parseBoundedJson(text) as { items?: unknown[] };
    return (value.items?.length ?? 0) > MAX_ENTRIES ? TOO_MANY : jsonFeed(value, url);
  } catch (error) {
    if (error instanceof ExcessiveJson) return { code: 'too_large', message: `The feed ${error.message}.` };
    return error instanceof SyntaxError ? broken('is not valid JSON. It may be cut off.') : noFeed('', url);
  }
}

function parseXml(text: string, url: string): ParsedFeed | FeedFailure {
  const { root = '', xml } = xmlDocument(text) ?? {};
  const format = XML_FORMATS.get(root);
  if (!format) return noFeed(text, url);
  if (!xml) return broken(`is cut off: its <${root}> is never closed.`);
  const tags = xml.match(ENTRY_TAG)?.length ?? 0;
  if (tags > MAX_ENTRIES) return TOO_MANY;
  try {
    const feed = format(xml, url);
    const swallowed = feed.entries.length === 0 && tags > 0;
    return swallowed ? broken('has entries, but none that can be read. Its XML may be broken.') : feed;
  } catch {
    // The parser refuses a feed that has nothing in it.
    return tags === 0 ? { title: undefined, entries: [] } : broken('is not well-formed XML, or is nested too deeply.');
  }
}

/** A failure is returned, since a thrown one would lose its code on the way out of a thread. */
export function readFeed({ bytes, contentType, url }: FeedFile): ReadFeed | FeedFailure {
  const decoded = decodeText(bytes, contentType);
  const text = decoded.text.trim();
  if (text === '') return { code: 'not_a_feed', message: 'The answer is empty. Check the URL.' };
  const feed = text.startsWith('{') ? parseJson(text, url) : parseXml(text, url);
  if ('code' in feed) return feed;
  const entries = feed.entries
    .filter(({ title, link, html, enclosures }) => title || link || html || enclosures.length > 0)
    .map((entry) => ({ ...entry, print: printOf(entry) }));
  return { title: feed.title, entries, misencoded: decoded.warnings.length > 0 };
}
