import { BoundedList, clip, LIMITS, MAX_NAME_BYTES, storable } from './limits.ts';
import { headingName } from './links.ts';
import { type Heading, unescapeMarkdown } from './outline.ts';
import { plainText } from './plain-text.ts';
import type { Span } from './span.ts';

const MAX_HEADING_BYTES = 1000;

/** The headings that start in one of the spans. Both lists are in the order of the text. */
export function visibleHeadings(headings: Heading[], visible: Span[]): Heading[] {
  let next = 0;
  return headings.filter(({ start }) => {
    while ((visible[next]?.end ?? Infinity) <= start) next++;
    return (visible[next]?.start ?? Infinity) <= start;
  });
}

/** A heading with a link in it has two names: Obsidian links to its source, and a slug is made of what it shows. */
export function headingNames(headings: Heading[], warnings: Set<string>): string[] {
  const names = new BoundedList<string>('headings', warnings);
  if (headings.length > LIMITS.headings) warnings.add(`Only the first ${LIMITS.headings} headings were read.`);
  for (const source of new Set(headings.map((heading) => heading.markdown))) {
    for (const name of [headingName(shownText(source)), headingName(source)]) {
      if (name !== '') names.add(name, name);
    }
  }
  return names.toArray();
}

/** The plain text of the heading that opens the note, else of its only first-level heading. */
export function titleHeading(headings: Heading[], text: string, visible: Span[]): string | null {
  const [first] = headings;
  if (!first) return null;
  const opensNote = visible.every(({ start, end }) => text.slice(start, Math.min(end, first.start)).trim() === '');
  const candidates = opensNote ? [first] : headings.filter((heading) => heading.level === 1);
  const source = candidates.length === 1 ? candidates[0]?.markdown : undefined;
  return clip(shownText(source ?? ''), MAX_NAME_BYTES) || null;
}

function shownText(source: string): string {
  const uncommented = clip(source, MAX_HEADING_BYTES).replace(/%%.*?(?:%%|$)|<!--.*?(?:-->|$)/gs, '');
  return storable(unescapeMarkdown(plainText(uncommented)))
    .replace(/\s+/g, ' ')
    .trim();
}
