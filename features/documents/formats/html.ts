import { createRequire } from 'node:module';
import { Parser } from 'htmlparser2';
import type TurndownService from 'turndown';
import { nestedTooDeeply } from '../refusal.ts';
import { escapeInline, escapeText } from './escape.ts';
import { addTableRules, type Element } from './html-tables.ts';

const UNSEEN = ['SCRIPT', 'STYLE', 'TEMPLATE', 'TITLE', 'SVG', 'IFRAME', 'NOEMBED', 'NOFRAMES', 'SELECT'];
export const DEEPEST = 500;
/** Old pages leave these open by the hundred, and a browser nests few of them. Each counts a tenth. */
const OFTEN_UNCLOSED = /^(?:p|li|d[dt]|t[dhr]|a|b|i|u|em|strong|font|span)$/;
const SCHEMES = ['http:', 'https:', 'mailto:', 'tel:', 'ftp:'];

/** Nothing for an address that runs code, holds data or leads nowhere outside the page. */
function addressOf(given: string | null, baseUrl: string | undefined): string | undefined {
  const url = given?.trim() ? URL.parse(given, baseUrl) : null;
  if (!url || !SCHEMES.includes(url.protocol)) return undefined;
  return url.href.replace(/[ ()<>|\\]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
}

const oneLine = (text: string) => text.replace(/\s+/g, ' ').trim();

function addLinkRules(turndown: TurndownService, baseUrl: string | undefined): void {
  turndown.addRule('link', {
    filter: 'a',
    replacement(content, link: Element) {
      const address = addressOf(link.getAttribute('href'), baseUrl);
      if (!address || !content.trim() || link.querySelector('table, pre')) return content;
      // A link cannot hold blocks, so the address follows them.
      if (content.trim().includes('\n\n')) return `${content}\n\n<${address}>\n\n`;
      const text = link.querySelector('img, code') ? content : content.replace(/(?<!\\)[[\]]/g, '\\$&');
      const [, marks = '', words = ''] = /^(#{1,6} )?(.*)$/.exec(oneLine(text)) ?? [];
      return content.startsWith('\n') ? `\n\n${marks}[${words}](${address})\n\n` : `[${oneLine(text)}](${address})`;
    },
  });
  turndown.addRule('image', {
    filter: 'img',
    replacement(_, image: Element) {
      const address = addressOf(image.getAttribute('src'), baseUrl);
      const alt = escapeInline(oneLine(image.getAttribute('alt') ?? '').replace(/[[\]]/g, ''));
      return address ? `![${alt}](${address})` : alt;
    },
  });
}

/** Turndown takes time that grows with the square of the depth, and then runs out of stack. */
function checkDepth(html: string): void {
  const tenthsOf = (name: string) => (OFTEN_UNCLOSED.test(name) ? 1 : 10);
  let tenths = 0;
  new Parser({
    onopentagname(name) {
      tenths += tenthsOf(name);
      if (tenths > 10 * DEEPEST) throw nestedTooDeeply();
    },
    onclosetag(name) {
      tenths -= tenthsOf(name);
    },
  }).write(html);
}

/** Scripts and styles are dropped, and nothing is fetched. Without `baseUrl`, a relative link keeps only its text. */
export function htmlToMarkdown(html: string, { baseUrl }: { baseUrl?: string } = {}): string {
  checkDepth(html);
  // Loaded at first use, so that start-up does not pay for it.
  const Turndown: typeof TurndownService = createRequire(import.meta.url)('turndown');
  const turndown = new Turndown({
    headingStyle: 'atx',
    codeBlockStyle: 'fenced',
    bulletListMarker: '-',
    emDelimiter: '*',
  });
  turndown.escape = escapeText;
  addTableRules(turndown);
  addLinkRules(turndown, baseUrl && URL.canParse(baseUrl) ? baseUrl : undefined);
  turndown.addRule('struck', { filter: ['del', 's'], replacement: (content) => content.trim() && `~~${content}~~` });
  turndown.addRule('preformatted', {
    filter: (node: Element) => node.nodeName === 'PRE' && node.firstElementChild?.nodeName !== 'CODE',
    replacement(_, { textContent }: Element) {
      const longest = (textContent.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
      const fence = '`'.repeat(longest + 1);
      return `\n\n${fence}\n${textContent.trimEnd()}\n${fence}\n\n`;
    },
  });
  turndown.addRule('unseen', {
    filter: (node: Element) => UNSEEN.includes(node.nodeName.toUpperCase()),
    replacement: () => '',
  });
  return turndown.turndown(html).replace(/[\0\p{Surrogate}]/gu, '\ufffd');
}
