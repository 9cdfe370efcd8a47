import { decodeHTMLStrict, escapeUTF8 } from 'entities';
import { parseAtomFeed, parseJsonFeed, parseRdfFeed, parseRssFeed } from 'feedsmith';
import { clip, MAX_NAME_BYTES, storable } from '../../platform/markdown/limits.ts';
import { entryDate } from './entry-date.ts';
import type { Entry } from './feed.ts';
import { webUrl, withoutLogin } from './feed-url.ts';

export interface ParsedFeed {
  title: string | undefined;
  entries: Entry[];
}

type Maybe = string | undefined;
type AtomText = { value?: string; type?: string } | undefined;
type Media = { description?: AtomText; groups?: { description?: AtomText }[] } | undefined;

const TAG = /<\/?[a-z][^<>]*>/gi;
/** Nothing says whether an RSS title is HTML, and `Vec<T>` must stay. */
const STYLING = /<\/?(?:a|b|i|u|em|strong|span|font|sup|sub|code|cite|br|p|img)(?:\s[^<>]*|\/)?>/g;

const line = (text: Maybe) =>
  clip(
    storable(text?.replaceAll('\0', '') ?? '')
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim(),
    MAX_NAME_BYTES,
  ) || undefined;
const htmlLine = (html: Maybe, tags: RegExp) => line(html && decodeHTMLStrict(html.replace(tags, '')));
const withBreaks = (html: string) => `<p>${html.replace(/\n[ \t]*\n/g, '</p><p>').replaceAll('\n', '<br>')}</p>`;
const textAsHtml = (text: Maybe) => text && withBreaks(escapeUTF8(text));
/** An RSS description is HTML, but one without tags means its line breaks. */
const looseHtml = (text: Maybe) => text && (text.search(TAG) < 0 ? withBreaks(text) : text);

const isHtml = (text: AtomText) => /html/i.test(text?.type ?? '');
const atomLine = (text: AtomText) => (isHtml(text) ? htmlLine(text?.value, TAG) : line(text?.value));
const atomHtml = (text: AtomText) =>
  isHtml(text) || text?.value?.match(/<\/(?:p|a|div)>/) ? text?.value : textAsHtml(text?.value);
const mediaHtml = (media: Media) => atomHtml(media?.description ?? media?.groups?.[0]?.description);

const baseOf = (url: string, ...bases: Maybe[]) =>
  bases.reduce<string>((at, base) => webUrl(base, at)?.href ?? at, url);
const alternate = (links: { rel?: string; href?: string }[] = []) =>
  links.find(({ rel = 'alternate' }) => rel === 'alternate')?.href;

interface Parts {
  guid: Maybe;
  link: Maybe;
  title: Maybe;
  html: Maybe;
  /** Set where the feed states a base for the entry's HTML. Else that is relative to the entry's own page. */
  htmlBase?: Maybe;
  enclosures?: Maybe[] | undefined;
  dates: Maybe[];
}

function entryOf(base: string, { guid, title, html = '', htmlBase, enclosures = [], dates, ...parts }: Parts): Entry {
  const link = webUrl(parts.link, base)?.href;
  const writtenDate = dates.find(Boolean);
  return {
    ...{ guid, link, title, html, writtenDate },
    baseUrl: withoutLogin(htmlBase ?? link ?? base),
    enclosures: [...new Set(enclosures.flatMap((url) => webUrl(url, base)?.href ?? []))],
    date: dates.reduce<Date | undefined>((found, written) => found ?? entryDate(written), undefined),
  };
}

function rss(xml: string, url: string): ParsedFeed {
  const feed = parseRssFeed(xml);
  const entries = (feed.items ?? []).map((item) => {
    const { guid, atom } = item;
    const base = baseOf(url, feed.xml?.base, item.xml?.base);
    return entryOf(base, {
      guid: guid?.value,
      link:
        item.link ?? alternate(atom?.links) ?? (guid?.isPermaLink === false ? undefined : webUrl(guid?.value)?.href),
      title: htmlLine(item.title ?? item.dc?.titles?.[0], STYLING),
      html: looseHtml(item.content?.encoded ?? item.description ?? item.itunes?.summary) ?? mediaHtml(item.media),
      htmlBase: base === url ? undefined : base,
      enclosures: item.enclosures?.map((enclosure) => enclosure.url),
      dates: [item.pubDate, item.dc?.dates?.[0], atom?.published, atom?.updated],
    });
  });
  return { title: htmlLine(feed.title, STYLING), entries };
}

function rdf(xml: string, url: string): ParsedFeed {
  // Given a table of contents, the parser drops the items that it does not list, and those that share an address.
  const feed = parseRdfFeed(xml.replace(/<(?:\w{1,40}:)?li\s[^<>]*resource[^<>]*>(?:<\/(?:\w{1,40}:)?li>)?/gi, ''));
  const entries = (feed.items ?? []).map((item) =>
    entryOf(baseOf(url, feed.xml?.base, item.xml?.base), {
      guid: item.rdf?.about,
      link: item.link ?? webUrl(item.rdf?.about)?.href,
      title: htmlLine(item.title ?? item.dc?.titles?.[0], STYLING),
      html: looseHtml(item.content?.encoded ?? item.description ?? item.dc?.descriptions?.[0]),
      dates: [item.dc?.dates?.[0]],
    }),
  );
  return { title: htmlLine(feed.title, STYLING), entries };
}

function atom(xml: string, url: string): ParsedFeed {
  const feed = parseAtomFeed(xml);
  const entries = (feed.entries ?? []).map((entry) => {
    const { content, links } = entry;
    const base = baseOf(url, feed.xml?.base, entry.xml?.base);
    const htmlBase = baseOf(base, content?.xml?.base);
    // Content of any other type is base64.
    const readable = /^text|html|xml/i.test(content?.type ?? 'text');
    return entryOf(base, {
      guid: entry.id,
      link: alternate(links) ?? content?.src,
      title: atomLine(entry.title),
      html: atomHtml(readable ? content : undefined) ?? atomHtml(entry.summary) ?? mediaHtml(entry.media),
      htmlBase: htmlBase === url ? undefined : htmlBase,
      enclosures: links?.filter(({ rel }) => rel === 'enclosure').map(({ href }) => href),
      dates: [entry.published, entry.updated],
    });
  });
  return { title: atomLine(feed.title), entries };
}

export function jsonFeed(value: unknown, url: string): ParsedFeed {
  const feed = parseJsonFeed(value);
  const entries = (feed.items ?? []).map((item) =>
    entryOf(url, {
      guid: item.id,
      link: item.url ?? item.external_url,
      title: line(item.title),
      html: item.content_html ?? textAsHtml(item.content_text ?? item.summary),
      enclosures: item.attachments?.map((attachment) => attachment.url),
      dates: [item.date_published, item.date_modified],
    }),
  );
  return { title: line(feed.title), entries };
}

/** By the name of the root element. */
export const XML_FORMATS = new Map(Object.entries({ rss, rdf, feed: atom }));
