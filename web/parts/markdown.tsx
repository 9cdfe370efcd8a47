import type { Token } from 'markdown-it';
import { type ComponentChildren, h } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { dialectParser } from '../../platform/markdown/dialect.ts';
import { findFrontMatter } from '../../platform/markdown/front-matter-block.ts';
import { t } from '../words.ts';

const parser = dialectParser();

const FIRST_CHARACTERS = 100_000;
const ELEMENTS = new Set('p ul ol li blockquote em strong s table thead tbody tr th td'.split(' '));
const OUTSIDE = /^(https?:\/\/|mailto:)/i;

/** Gives the place in this page that a link to a note leads to, if there is one. */
type Resolve = (target: string) => string | undefined;

function link(address: string, label: ComponentChildren, resolve: Resolve) {
  if (OUTSIDE.test(address)) {
    return (
      <a href={address} target="_blank" rel="noopener noreferrer" class="outside">
        {label}
      </a>
    );
  }
  const target = (address.split('#')[0] ?? '').trim();
  const to = resolve(target);
  return to ? <a href={to}>{label}</a> : <span class={target && 'unresolved'}>{label}</span>;
}

function element(token: Token, children: ComponentChildren[], resolve: Resolve): ComponentChildren {
  const { type, tag, content } = token;
  const attribute = (name: string) => String(token.attrGet(name) ?? '');
  switch (type) {
    case 'inline':
      return build(token.children ?? [], resolve);
    case 'wikilink': {
      const [address = '', alias] = content.split(/\\?\|/);
      return link(address, alias ?? address.replace(/^[^#]*\//, '').replace(/^#/, ''), resolve);
    }
    case 'link_open':
      return link(attribute('href'), children, resolve);
    case 'image':
      return link(attribute('src'), `[${content || t('image')}]`, resolve);
    case 'heading_open':
      // The view's own title is the first level.
      return h(`h${Math.min(6, Number(tag[1]) + 1)}`, null, children);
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
      return <pre>{content}</pre>;
    case 'hr':
      return <hr />;
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    default:
      if (token.nesting === 0) return content;
      return ELEMENTS.has(tag) && !token.hidden ? h(tag, null, children) : children;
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
}

export function Markdown({ text, resolve = () => undefined, title }: Props) {
  const [whole, setWhole] = useState(false);
  const { properties, tokens } = useMemo(() => {
    const shown = whole ? text : text.slice(0, FIRST_CHARACTERS);
    const block = findFrontMatter(shown);
    const tokens = parser.parse(shown.slice(block?.bodyOffset), {});
    const titled = tokens[0]?.tag === 'h1' && (title === true || tokens[1]?.content === title);
    return { properties: block?.yaml.trimEnd(), tokens: tokens.slice(titled ? 3 : 0) };
  }, [text, whole, title]);
  return (
    <div class="prose">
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
