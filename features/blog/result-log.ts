import { DAY } from '../../workflows/rules/duration.ts';
import { oneLine } from '../digests/index.ts';

export const BLOG_JOB = 'blog';
export const TAGS = ['task', 'query', 'query_start', 'query_topic', 'query_end'] as const;
export type Tag = (typeof TAGS)[number];

export const TOPIC_LASTS_MS = DAY;

export interface Entry {
  offset: number;
  time: Date;
  tag: Tag;
  label: string;
  content: string;
  ok: boolean;
  conversation: string | null;
  /** The offset of its topic's `query_start`. */
  topic: number | null;
}

const LIKE_A_HEADER = new RegExp(String.raw`^(?=\\*\[(?:${TAGS.join('|')})\])`, 'gm');

/** A line of content that would pass for a header gets a backslash, so no entry can forge another. */
export function entryText({ tag, time, offset, ok, label, content }: Entry): string {
  const header = `[${tag}] ${time.toISOString()} #${offset}${ok ? '' : ' (failed)'} ${oneLine(label)}`.trimEnd();
  return `${[header, content.replace(LIKE_A_HEADER, '\\')].filter(Boolean).join('\n')}\n\n`;
}

/** A successful query is to be judged, and a topic's start and end set and ring its alarm. */
export const wakesBlog = ({ tag, ok, topic }: Entry) =>
  tag === 'query' ? ok : topic !== null && tag !== 'query_topic';
