import { createHash } from 'node:crypto';
import { findFrontMatter, withLf } from '../../platform/markdown/front-matter-block.ts';
import { withLowerOpenings } from '../../platform/text/letter-case.ts';

/** Properties that say how a note is filed, with the lines that continue them. Any other may hold a fact. */
const FILING =
  /^(?:tags?|alias(?:es)?|cssclass(?:es)?|publish|index_only|lastmod|(?:date[ _-]?)?(?:created|modified|updated)(?:[ _-]?(?:at|date|time))?) ?:.*(?:\n[ \t-].*)*\n?/gim;

/** Chinese and Japanese are written without spaces, so one beside these signs divides nothing. */
const WIDE = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]`;
const IDLE_SPACE = new RegExp(`(?<=${WIDE}) | (?=${WIDE})`, 'gu');

/** What is left of a form that nobody filled in. */
const BLANKS = [
  /^(`{3,}|~{3,}) ?(?:dataview|dataviewjs|tasks|query|base|button)\b.*?(?:^\1|$(?!.))/gms,
  /<%.*?(?:%>|$)|<!--.*?(?:-->|$)|%%.*?(?:%%|$)|\{\{.*?(?:\}\}|$)/gs,
  /^[ \t]{0,3}#{1,6}(?:[ \t].*)?$/gm,
  // A table's head, a heading that is underlined, a callout's title.
  /^.*\n[ \t]{0,9}(?:\|[ \t:|-]*-[ \t]{0,9}:?\|?|={3,}|-{3,})[ \t]{0,9}$/gm,
  /^[> ]{1,9}\[![\w-]+\].*$/gm,
  // A label or a question with nothing after it, and a line that is all in bold.
  /^.*[:：?？][*_ \t]{0,9}$/gm,
  /^[ \t]{0,9}\*\*[^*\n]*\*\*[ \t]{0,9}$/gm,
  /^[ \t>]{0,40}(?:\d{1,9}[.)](?!\S)|[-*+] \[.\])/gm,
  /(?<!\S)#[^\s#]+/g,
  // Links to the days before and after.
  /\[\[(?:[^[\]\n]{0,80}\/)?\d{4}-[\dW-]{2,5}(?:\|[^[\]\n]{0,40})?\]\]/g,
  /\b(?:todo|tbd|wip|untitled)\b|待办|待补充|未命名/gi,
];

export interface Written {
  /** The one that was given beside the body. */
  title: string | null;
  body: string;
}

export interface Scoped {
  body: string;
  project: string | null;
  /** As JSON. */
  metadata: string | null;
}

function partsOf(body: string) {
  const frontMatter = findFrontMatter(body);
  return { properties: frontMatter?.yaml ?? '', text: withLf(body.slice(frontMatter?.bodyOffset ?? 0)) };
}

/** All that a note states, addresses and code included: this is what the guards and the model read. */
export function comparableText({ title, body }: Written): string {
  const { properties, text } = partsOf(body);
  return [title ?? '', properties.replace(FILING, ''), text]
    .map((part) => part.trim())
    .filter(Boolean)
    .join('\n');
}

/** What a note's text is about: its project, metadata, and properties such as `id`. Duplicates share all of it. */
export function scopeOf({ body, project, metadata }: Scoped): string {
  const properties = partsOf(body).properties.replace(FILING, '').replace(/\s+/g, ' ').trim();
  const filed = project === null && properties === '' ? '' : JSON.stringify([project, properties]);
  return filed + (metadata ?? '');
}

/** The same for texts that are equal but for white space and their sentences' first letters. NFKC would take 10² for 102. */
export function textHash(text: string, scope = ''): string {
  const plain = withLowerOpenings(text.normalize('NFC').replace(/\s+/g, ' ').trim()).replace(IDLE_SPACE, '');
  return createHash('sha256')
    .update(scope ? `${scope}\0${plain}` : plain)
    .digest('hex')
    .slice(0, 32);
}

/** Whether a note is empty, or holds only a template's headings, labels, prompts and placeholders. */
export function isBlank(body: string): boolean {
  return !/[\p{L}\p{N}]/u.test(BLANKS.reduce((text, blank) => text.replace(blank, ''), partsOf(body).text));
}
