import { type Dialect, logseqPages } from './conventions.ts';
import { INLINE_MATH, WIKILINK } from './dialect.ts';
import { type Outline, unescapeMarkdown } from './outline.ts';
import type { Span } from './span.ts';

export interface InlineListener {
  wikilink(inner: string, embed: boolean, span: Span): void;
  markdownLink(destination: string, embed: boolean, span: Span): void;
  tag(name: string): void;
  blockId(id: string): void;
  /** A stretch that a reader of the note never sees. */
  hidden(span: Span): void;
  warning(message: string): void;
  /** Any stretch that the scan steps over: the above, and code, mathematics, HTML tags and escapes. */
  markup?(span: Span): void;
}

// Every pattern stops at the next opener of its kind or at a fixed length, which keeps the scan linear.
const TRIGGER = /[\\`$<[\]#^]|%%|:\/\/|::|:LOGBOOK:/g;
const DESTINATION =
  /\(\s{0,9}(?:<([^<>\n]{0,2000})>|((?:[^\s()\\]|\\.|\([^\s()]{0,200}\)){0,2000}))(?:\s{1,9}(?:"[^"]{0,500}"|'[^']{0,500}'))?\s{0,9}\)/y;
const LABEL = /\[([^[\]]{0,200})\]/y;
const URL_REST = /[^\s<>[\]`"|，。；）]*/y;
const HTML_TAG = /<[a-z][\w-]{0,40}(?:\s[^<>=]{0,200}=[^<>]{0,2000})?\/?>/iy;
const HIDDEN_ELEMENT = /<(script|style|svg)(?=[\s>])/iy;
/** Flags, skin tones, keycaps and joined emoji are several code points each. */
const IN_TAG = String.raw`(?:[\p{L}\p{N}\p{M}\p{Extended_Pictographic}\p{RI}\p{Emoji_Modifier}\u{E0020}-\u{E007F}_/-]|\u200D)`;
const TAG_OPENER = String.raw`(?<=^|[\s，。；、！？]|(?:^|\s)[*_=~|>]{1,3})#`;
const TAG = new RegExp(`${TAG_OPENER}(${IN_TAG}{1,600})`, 'uy');
const TAG_NAME = /[\p{L}\p{Extended_Pictographic}\p{RI}]|\u20E3|\d[_/-]/u;
/** Bear closes a tag that has spaces. The `#` of C# closes none. */
const CLOSED_TAG = new RegExp(
  String.raw`${TAG_OPENER}(${IN_TAG}{1,100}(?:(?: & |[ '’&])${IN_TAG}{1,100}){1,8})(?<! [A-Z])#(?=$|[\s\p{P}])`,
  'uy',
);
const LOGSEQ_PROPERTY = /(?<=(?:^|\n)([ \t]{0,200}(?:- )?([\w.-]{1,100})))::(.*)/y;
/** What Logseq notes for itself, and does not show. */
const LOGSEQ_OWN = /^(?:id|collapsed|heading|background-color|ls-type|(?:logseq\.|card-|query-|hl-).*)$/;
const BLOCK_ID = /(?<=^|\s|\]\]|[^\0-\x7f])\^([a-z\d-]{1,200})[ \t]*(?=\n|$)/iy;
const BACKTICKS = /`+/y;
const MAX_CODE_SPAN_CHARS = 2000;
const MAX_OPEN_BRACKETS = 32;

/** Reports the inline markup of a text in one pass, skipping code, mathematics and comments. */
export function scanInline(text: string, outline: Outline, listener: InlineListener, dialect?: Dialect): void {
  new InlineScanner(text, outline, listener, dialect).run();
}

/** Each method is given the offset of its opener and returns the offset at which the scan goes on. */
class InlineScanner {
  private readonly text: string;
  private readonly outline: Outline;
  private readonly listener: InlineListener;
  private readonly dialect: Dialect | undefined;
  private readonly closers = new Map<string, number>();
  private openBrackets: number[] = [];
  private paragraphEnd = 0;

  constructor(text: string, outline: Outline, listener: InlineListener, dialect: Dialect | undefined) {
    this.dialect = dialect;
    this.text = text;
    this.outline = outline;
    this.listener = listener;
  }

  run(): void {
    const { literal, paragraphEnds } = this.outline;
    let nextLiteral = 0;
    let nextParagraph = 0;
    for (let found = this.match(TRIGGER, 0); found; ) {
      const at = found.index;
      while ((literal[nextLiteral]?.end ?? Infinity) <= at) nextLiteral++;
      if (at >= this.paragraphEnd) {
        while ((paragraphEnds[nextParagraph] ?? Infinity) <= at) nextParagraph++;
        this.paragraphEnd = paragraphEnds[nextParagraph] ?? this.text.length;
        this.openBrackets = [];
      }
      const code = literal[nextLiteral];
      const end = code && code.start <= at ? code.end : this.step(found[0], at);
      if (end > at + 1) this.listener.markup?.({ start: at, end });
      found = this.match(TRIGGER, end);
    }
  }

  private step(opener: string, at: number): number {
    switch (opener) {
      case '\\':
        return at + 2;
      case '`':
        return this.codeSpan(at);
      case '$':
        return this.math(at);
      case '%%':
        return this.comment(at, '%%', '%%');
      case '<':
        return this.html(at);
      case '[':
        return this.openBracket(at);
      case ']':
        return this.closeBracket(at);
      case '#':
        return this.dialect === 'logseq' ? this.logseqTag(at) : this.tag(at);
      case '::':
        return this.dialect === 'logseq' ? this.logseqProperty(at) : at + 1;
      case ':LOGBOOK:':
        return this.dialect === 'logseq' ? this.hideUntil(at, ':END:') : at + 1;
      case '^':
        return this.blockId(at);
      default:
        return this.skip(URL_REST, at);
    }
  }

  private codeSpan(at: number): number {
    const start = this.skip(BACKTICKS, at);
    const reach = this.text.slice(start, Math.min(this.paragraphEnd, start + MAX_CODE_SPAN_CHARS));
    for (const run of reach.matchAll(/`+/g)) {
      if (run[0].length !== start - at) continue;
      const end = start + run.index + run[0].length;
      const isDataviewQuery = /^(?:\$=|=\s*[a-z[(]).*\S/s.test(reach.slice(0, run.index));
      if (isDataviewQuery) this.listener.hidden({ start: at, end });
      return end;
    }
    return start;
  }

  private math(at: number): number {
    if (this.text[at + 1] !== '$') return this.skip(INLINE_MATH, at);
    const close = this.find('$$', at + 2);
    return close < (this.startsLine(at) ? Infinity : this.paragraphEnd) ? close + 2 : at + 2;
  }

  private comment(at: number, opener: string, closer: string): number {
    const inside = at + opener.length;
    const close = this.find(closer, inside);
    const isPercentage = /\d/.test(this.text[at - 1] ?? '') && opener === '%%';
    if (close < (isPercentage ? this.paragraphEnd : Infinity)) return this.hide(at, close + closer.length);
    if (!this.startsLine(at)) return inside;
    this.listener.warning(`A "${opener}" has no "${closer}", so the rest of the note is hidden.`);
    return this.hide(at, this.text.length);
  }

  private html(at: number): number {
    if (this.text.startsWith('<!--', at)) return this.comment(at, '<!--', '-->');
    const element = this.match(HIDDEN_ELEMENT, at)?.[1];
    const close = element ? this.find(`</${element}>`, at) : Infinity;
    return close < Infinity ? this.hide(at, close + `</${element}>`.length) : this.skip(HTML_TAG, at);
  }

  private openBracket(at: number): number {
    const wikilink = this.text[at + 1] === '[' ? this.match(WIKILINK, at) : null;
    if (wikilink) {
      const end = at + wikilink[0].length;
      this.listener.wikilink(wikilink[1] ?? '', this.text[at - 1] === '!', { start: at, end });
      return end;
    }
    if (this.openBrackets.push(at) > MAX_OPEN_BRACKETS) this.openBrackets.shift();
    return at + 1;
  }

  private closeBracket(at: number): number {
    const start = this.openBrackets.pop();
    if (start === undefined) return at + 1;
    const inline = this.match(DESTINATION, at + 1);
    const label = inline ? null : this.match(LABEL, at + 1);
    const destination = inline
      ? unescapeMarkdown(inline[1] ?? inline[2] ?? '')
      : this.outline.destinationOf(label?.[1] || this.text.slice(start + 1, Math.min(at, start + 200)));
    if (destination === undefined) return at + 1;
    const end = at + 1 + ((inline ?? label)?.[0].length ?? 0);
    // Logseq labels a link to a page or a block as `[label]([[Page]])` and `[label](((id)))`.
    const page = /^\[\[(.+)\]\]$/.exec(destination)?.[1];
    if (page) this.listener.wikilink(page, false, { start, end });
    else if (!destination.startsWith('(('))
      this.listener.markdownLink(destination, this.text[start - 1] === '!', { start, end });
    return end;
  }

  private tag(at: number): number {
    const closed = this.dialect ? undefined : this.match(CLOSED_TAG, at)?.[1];
    if (closed && TAG_NAME.test(closed)) {
      this.listener.tag(closed);
      return at + closed.length + 2;
    }
    const written = this.match(TAG, at)?.[1] ?? '';
    const emphasised = this.text[at - 1] === '_';
    const name = written.replace(emphasised ? /(?<!_)_+$/ : /(?<!\/)\/+$/, '');
    if (TAG_NAME.test(name)) this.listener.tag(name);
    return at + 1 + written.length;
  }

  private logseqTag(at: number): number {
    if (this.text.startsWith('#+BEGIN_QUERY', at)) return this.hideUntil(at, '#+END_QUERY');
    const bracketed = this.match(WIKILINK, at + 1);
    if (!bracketed?.[1]?.trim()) return this.tag(at);
    this.listener.tag(bracketed[1].trim());
    return at + 1 + bracketed[0].length;
  }

  /** What `tags`, `alias` and `title` name in brackets is no link. */
  private logseqProperty(at: number): number {
    const [rest = '', lead = '', key = '', value = ''] = this.match(LOGSEQ_PROPERTY, at) ?? [];
    const [name, end] = [key.toLowerCase(), at + rest.length];
    if (LOGSEQ_OWN.test(name)) return this.hide(at - lead.length, end);
    if (name === 'tags') for (const tag of logseqPages(value)) this.listener.tag(tag);
    return ['tags', 'alias', 'title'].includes(name) ? end : at + 1;
  }

  private hideUntil(at: number, closer: string): number {
    const close = this.find(closer, at);
    return close < Infinity ? this.hide(at, close + closer.length) : at + 1;
  }

  private blockId(at: number): number {
    const id = this.match(BLOCK_ID, at)?.[1];
    if (id) this.listener.blockId(id);
    return at + 1;
  }

  private hide(start: number, end: number): number {
    this.listener.hidden({ start, end });
    return end;
  }

  private startsLine(at: number): boolean {
    return this.match(/(?<=(?:^|\n)[ \t>]{0,20})/y, at) !== null;
  }

  /** The next `closer`, or Infinity. The answer is kept, so a thousand unclosed openers search only once. */
  private find(closer: string, from: number): number {
    const known = this.closers.get(closer) ?? -1;
    if (known >= from) return known;
    const index = this.text.indexOf(closer, from);
    const found = index < 0 ? Infinity : index;
    this.closers.set(closer, found);
    return found;
  }

  private match(pattern: RegExp, at: number): RegExpExecArray | null {
    pattern.lastIndex = at;
    return pattern.exec(this.text);
  }

  private skip(pattern: RegExp, at: number): number {
    return at + (this.match(pattern, at)?.[0].length || 1);
  }
}
