import type { Token } from 'markdown-it';
import { type ComponentChildren, h } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { dialectParser } from '../../platform/markdown/dialect.ts';
import { findFrontMatter } from '../../platform/markdown/front-matter-block.ts';
import type { Spot } from '../place.ts';
import { reveal } from '../scroll.ts';
import { t } from '../words.ts';
import { locate, mark } from './spot.ts';

const parser = dialectParser();

const FIRST_CHARACTERS = 100_000;
const ELEMENTS = new Set('p ul ol li blockquote em strong s table thead tbody tr th td'.split(' '));
const OUTSIDE = /^(https?:\/\/|mailto:)/i;

export interface Link {
  /** Empty for the note itself. */
  target: string;
  /** A heading or a `^block`. */
  part: string | undefined;
  /** The Markdown of the paragraph that it stands in. */
  paragraph: string;
}

/** Gives the place in this page that a link leads to. Else whether it is sound all the same, as an attachment's is. */
export type Resolve = (link: Link) => string | boolean;

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function link(address: string, label: ComponentChildren, resolve: Resolve, decode = percentDecoded) {
  if (OUTSIDE.test(address)) {
    return (
      <a href={address} target="_blank" rel="noopener noreferrer" class="outside">
        {label}
      </a>
    );
  }
  const [target = '', ...parts] = address.split('#').map((each) => decode(each.trim()));
  const to = resolve({ target, part: parts.findLast(Boolean), paragraph: '' });
  if (typeof to === 'string') return <a href={to}>{label}</a>;
  return (
    <span class={to ? 'elsewhere' : 'unresolved'} title={to ? target : t('Broken link')}>
      {label}
    </span>
  );
}

function element(token: Token, children: ComponentChildren[], resolve: Resolve): ComponentChildren {
  const { type, tag, content } = token;
  const attribute = (name: string) => String(token.attrGet(name) ?? '');
  const at = { 'data-line': token.map?.[0] };
  switch (type) {
    case 'inline':
      return build(token.children ?? [], (each) => resolve({ ...each, paragraph: content }));
    case 'wikilink': {
      const [address = '', alias] = content.split(/\\?\|/);
      return link(address, alias ?? address.replace(/^[^#]*\//, '').replace(/^#/, ''), resolve, String);
    }
    case 'link_open':
      return link(attribute('href'), children, resolve);
    case 'image':
      return link(attribute('src'), `[${content || t('image')}]`, resolve);
    case 'heading_open':
      // The view's own title is the first level.
      return h(`h${Math.min(6, Number(tag[1]) + 1)}`, at, children);
    case 'ordered_list_open':
      return <ol start={Number(attribute('start') || 1)}>{children}</ol>;
    case 'footnote':
      return <sup>{content}</sup>;
    case 'highlight':
      return <mark>{build(parser.parseInline(content, {}), resolve)}</mark>;
    case 'callout':
      return <span class="callout">{content}</span>;
    case 'math':
    case 'code_inline':
      return <code>{content}</code>;
    case 'fence':
    case 'code_block':
      return <pre {...at}>{content}</pre>;
    case 'hr':
      return <hr />;
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    default:
      if (token.nesting === 0) return content;
      return ELEMENTS.has(tag) && !token.hidden ? h(tag, at, children) : children;
  }
}

/** No HTML is ever parsed: tokens become elements from a fixed list, and all else becomes text. */
function build(tokens: Token[], resolve: Resolve): ComponentChildren[] {
  const open: { token: Token; siblings: ComponentChildren[] }[] = [];
  let nodes: ComponentChildren[] = [];
  for (const token of tokens) {
    if (token.nesting === 1) {
      open.push({ token, siblings: nodes });
      nodes = [];
    } else if (token.nesting === 0) nodes.push(element(token, [], resolve));
    else {
      const parent = open.pop();
      if (!parent) continue;
      parent.siblings.push(element(parent.token, nodes, resolve));
      nodes = parent.siblings;
    }
  }
  return nodes;
}

interface Props {
  text: string;
  resolve?: Resolve;
  /** An opening heading that says this is left out. `true` leaves out any. */
  title?: string | true;
  /** Is marked, and scrolled to. */
  spot?: Spot;
}

export function Markdown({ text, resolve = () => true, title, spot = {} }: Props) {
  const [asked, setWhole] = useState(false);
  const where = JSON.stringify(spot);
  const found = useMemo(() => locate(text, spot), [text, where]);
  const whole = asked || found !== undefined;
  const { properties, tokens } = useMemo(() => {
    const shown = whole ? text : text.slice(0, FIRST_CHARACTERS);
    const block = findFrontMatter(shown);
    // The front matter leaves its lines behind, empty, so that the others keep their numbers.
    const gap = shown.slice(0, block?.bodyOffset ?? 0).replace(/[^\n]/g, '');
    const tokens = parser.parse(gap + shown.slice(block?.bodyOffset), {});
    const titled = tokens[0]?.tag === 'h1' && (title === true || tokens[1]?.content === title);
    return { properties: block?.yaml.trimEnd(), tokens: tokens.slice(titled ? 3 : 0) };
  }, [text, whole, title]);

  const prose = useRef<HTMLDivElement>(null);
  const revealed = useRef('');
  useEffect(() => {
    if (!found || !prose.current) return;
    const { block, unmark } = mark(prose.current, found);
    if (revealed.current !== where) reveal(block, block && block.offsetHeight > innerHeight ? 'start' : 'center');
    revealed.current = where;
    return unmark;
  }, [found, tokens]);
  return (
    <div class="prose" ref={prose}>
      {properties && (
        <details>
          <summary>{t('Properties')}</summary>
          <pre>{properties}</pre>
        </details>
      )}
      {build(tokens, resolve)}
      {!whole && text.length > FIRST_CHARACTERS && (
        <button type="button" onClick={() => setWhole(true)}>
          {t('Show the rest')}
        </button>
      )}
    </div>
  );
}
