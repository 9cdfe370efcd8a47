import { estimateTokens } from '../../../models/token-estimate.ts';
import { byteLength } from '../../../platform/markdown/limits.ts';
import { excerpt } from '../../../platform/text/excerpt.ts';
import {
  READING_BYTES,
  type Reading,
  SOURCE_OVERHEAD_BYTES,
  type Source,
  type Statement,
} from '../../digests/index.ts';
import type { Message, Role } from './conversation.ts';

/** A call gives at most five points, so more messages than this would mostly go unmentioned. */
export const MESSAGES_PER_CALL = 10;
/** A summary that has outgrown its share has this many of its oldest points condensed into half as many. */
export const POINTS_PER_CALL = 10;
const TOOL_BYTES = 600;
const MESSAGE_BYTES = READING_BYTES - 2 * SOURCE_OVERHEAD_BYTES;

/** One line of a conversation's summary, and the messages that bear it out. */
export interface Point {
  text: string;
  roles: Role[];
  positions: number[];
}

/** A point names its speakers, since "I live in Lyon" means nothing without them. */
export const summaryText = (points: Point[]) =>
  points.map(({ roles, text }) => `- (${roles.join(', ')}) ${text}`).join('\n');

export const summaryTokens = (points: Point[]) => estimateTokens(JSON.stringify(summaryText(points)));

function textOf({ role, content, tool_calls = [] }: Message): string {
  const calls = tool_calls.map((call) => excerpt(`Called ${call.name} ${call.arguments}`, TOOL_BYTES));
  return excerpt([content, ...calls].join('\n'), role === 'tool' ? TOOL_BYTES : MESSAGE_BYTES);
}

/** The first of these messages that fit in one call, each as a point that cites itself. */
export function passageOf(messages: (Message & { position: number })[]): Point[] {
  const passage: Point[] = [];
  let room = READING_BYTES;
  for (const message of messages) {
    const text = textOf(message);
    room -= SOURCE_OVERHEAD_BYTES + message.role.length + byteLength(text);
    if (room < 0) break;
    passage.push({ text, roles: [message.role], positions: [message.position] });
  }
  return passage;
}

/** The summary's oldest points, as far as they fit in one call. */
export function oldestOf(summary: Point[]): Point[] {
  let room = READING_BYTES;
  return summary.slice(0, POINTS_PER_CALL).filter(({ roles, text }) => {
    room -= SOURCE_OVERHEAD_BYTES + byteLength(roles.join(', ') + text);
    return room >= 0;
  });
}

/** A source's `noteIds` hold its place among `points`. The summary keeps to the conversation's own language. */
export function readingOf(points: Point[]): Reading {
  const source = ({ roles, text }: Point, place: number): Source => ({
    label: roles.join(', '),
    text,
    noteIds: [place],
  });
  return { sources: points.map(source).filter(({ text }) => text !== ''), language: null };
}

/** What the model found in `readingOf(read)`, in the order in which it was said. */
export function pointsFrom(statements: Statement[], read: Point[]): Point[] {
  const points = statements.map(({ text, noteIds }) => {
    const cited = read.filter((_, place) => noteIds.includes(place));
    const positions = [...new Set(cited.flatMap((point) => point.positions))].sort((a, b) => a - b);
    return { text, roles: [...new Set(cited.flatMap((point) => point.roles))], positions };
  });
  return points.sort((a, b) => (a.positions.at(-1) ?? 0) - (b.positions.at(-1) ?? 0));
}

/** Of two that say the same, the later stays: it may undo what was said between them. */
export function extended(summary: Point[], added: Point[]): Point[] {
  return [...summary.filter(({ text }) => !added.some((point) => point.text === text)), ...added];
}
