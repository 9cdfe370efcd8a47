import { stringify } from 'yaml';
import { byteLength } from '../../platform/markdown/limits.ts';
import { isChinese } from '../../platform/text/words.ts';
import type { Findings, Reading } from '../digests/index.ts';
import { literal, oneLine, planReadings } from '../digests/index.ts';
import type { Entry } from './result-log.ts';

/** Fewer entries than a call has points are read by paragraph, since a small model makes one point of a source. */
const FEW_ENTRIES = 5;
const SHORTEST_PASSAGE = 200;
const DESCRIPTION_CHARACTERS = 200;
const MOST_TAGS = 5;

/** What a draft is made from. */
export interface Material {
  /** The `query`, or the topic's `query_start`. */
  source: Entry;
  entries: Entry[];
  /** The size of the topic's entries that were too many to load. */
  unreadBytes: number;
}

/** A piece of a draft that the entries which it cites bear out. Headings and code cite nothing. */
export interface Block {
  markdown: string;
  text: string;
  cites: number[];
}

export interface Writing {
  blocks: Block[];
  tags: string[];
  leftOut: { percent: number; unsupported: number };
}

export interface Draft {
  markdown: string;
  cites: number[];
}

/** What one call found. */
export interface Part {
  points: { text: string; cites: number[] }[];
  topics: string[];
}

const ENGLISH = {
  entry: (offset: number) => `Log entry ${offset}`,
  unread: (percent: number) => `${percent}% of the log's text did not fit and was left out.`,
  unsupported: (amount: number) => `Passages left out because the log does not support them: ${amount}.`,
};
const CHINESE: typeof ENGLISH = {
  entry: (offset) => `日志第 ${offset} 条`,
  unread: (percent) => `有 ${percent}% 的日志内容因篇幅过长未读入。`,
  unsupported: (amount) => `有 ${amount} 段内容在日志中找不到依据，已删去。`,
};

function passagesOf(content: string): string[] {
  const passages: string[] = [];
  for (const paragraph of content.split(/\n\s*\n/)) {
    const isShort = (passages.at(-1)?.length ?? Infinity) < SHORTEST_PASSAGE;
    passages.push(isShort ? `${passages.pop()}\n\n${paragraph}` : paragraph);
  }
  return passages;
}

/** The share of the text that nobody read, when `percent` of what was loaded went unread too. */
export function unreadPercent({ entries, unreadBytes }: Material, percent = 0): number {
  const loaded = entries.reduce((sum, { content }) => sum + byteLength(content), 0);
  return Math.min(99, Math.ceil((percent * loaded + 100 * unreadBytes) / (loaded + unreadBytes || 1)));
}

/** The model's calls for a draft. Entries never change, so it is the same every time. `noteIds` hold offsets. */
export function planDraft(material: Material): { readings: Reading[]; percent: number } {
  const { entries } = material;
  const sources = entries.flatMap(({ label, content, offset }) =>
    (entries.length < FEW_ENTRIES ? passagesOf(content) : [content]).map((text) => ({
      ...{ label, text, noteIds: [offset] },
      bytes: byteLength(text),
    })),
  );
  const { readings, leftOut } = planReadings(sources);
  return {
    readings: readings.map((each) => ({ sources: each, language: null })),
    percent: unreadPercent(material, leftOut.percent),
  };
}

export const partOf = ({ statements, topics }: Findings): Part => ({
  points: statements.map(({ text, noteIds }) => ({ text, cites: noteIds })),
  topics,
});

export function writingOf(parts: Part[], percent: number): Writing {
  const points = new Map(parts.flatMap((part) => part.points).map((point) => [point.text, point]));
  return {
    blocks: [...points.values()].map((point) => ({ ...point, markdown: literal(point.text) })),
    tags: [...new Set(parts.flatMap((part) => part.topics))].slice(0, MOST_TAGS),
    leftOut: { percent, unsupported: parts.filter((part) => part.points.length === 0).length },
  };
}

const quoted = (text: string) =>
  stringify(text, { defaultStringType: 'QUOTE_DOUBLE', doubleQuotedAsJSON: true, lineWidth: 0 }).trim();

/** Hugo reads `date` and Astro's blog template `pubDate`. Null when no block cites an entry. */
export function renderDraft({ source, entries }: Material, { blocks, tags, leftOut }: Writing): Draft | null {
  const cited = entries.filter(({ offset }) => blocks.some(({ cites }) => cites.includes(offset)));
  const opening = blocks.find(({ cites }) => cites.length > 0);
  if (!opening || cited.length === 0) return null;
  const words = isChinese(opening.text) ? CHINESE : ENGLISH;
  const cites = cited.map(({ offset }) => offset);
  const marks = (block: Block) => cites.flatMap((offset) => (block.cites.includes(offset) ? `[^${offset}]` : []));

  const frontMatter = [
    `title: ${quoted(oneLine(source.label))}`,
    `description: ${quoted([...oneLine(opening.text)].slice(0, DESCRIPTION_CHARACTERS).join(''))}`,
    `date: ${source.time.toISOString()}`,
    `pubDate: ${source.time.toISOString()}`,
    'draft: true',
    `tags: [${tags.map(quoted).join(', ')}]`,
    `log_entries: [${cites.join(', ')}]`,
  ];
  const body = [
    ...blocks.map((block) => block.markdown + marks(block).join('')),
    ...(leftOut.percent > 0 ? [`_${words.unread(leftOut.percent)}_`] : []),
    ...(leftOut.unsupported > 0 ? [`_${words.unsupported(leftOut.unsupported)}_`] : []),
    cited
      .map(
        ({ offset, time, label }) => `[^${offset}]: ${words.entry(offset)}, ${time.toISOString()}: ${literal(label)}`,
      )
      .join('\n'),
  ];
  // Hugo runs a shortcode wherever it stands, in code too.
  const inert = body.join('\n\n').replace(/\{\{(?=[<%])/g, '{{ ');
  return { markdown: `---\n${frontMatter.join('\n')}\n---\n\n${inert}\n`, cites };
}
