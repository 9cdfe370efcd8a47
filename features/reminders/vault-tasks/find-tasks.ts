import { createHash } from 'node:crypto';
import { DateTime } from 'luxon';
import { readFrontMatter } from '../../../platform/markdown/front-matter.ts';
import { withLf } from '../../../platform/markdown/front-matter-block.ts';
import { scanInline } from '../../../platform/markdown/inline-scanner.ts';
import { clip, storable } from '../../../platform/markdown/limits.ts';
import { readOutline } from '../../../platform/markdown/outline.ts';
import { plainText } from '../../../platform/markdown/plain-text.ts';
import type { Span } from '../../../platform/markdown/span.ts';

/** A checkbox, or a Logseq task, that has a date. */
export interface Task {
  /** From 1, with the front matter. */
  line: number;
  /** Without markup, dates and the apps' other fields. */
  text: string;
  /** Of the text, whatever its case. */
  hash: string;
  /** ISO 8601: a day, or a time, mostly without an offset. */
  due: string;
  /** Done or cancelled. */
  ticked: boolean;
}

/** Raise this when the same note would give other tasks, so that all are read again. */
export const TASKS_VERSION = 1;
/** For Postgres, ignoring case: a note without any of these has no task. */
export const DATE_MARKS = '📅|📆|🗓|⏳|⌛|due ?::|deadline:|scheduled ?:';

const LONGEST_LINE = 4000;
const TEXT_BYTES = 1000;

const INDENT = /^[\s>]*/;
const BULLET = String.raw`(?:[-*+]|\d{1,9}[.)])`;
const ITEM = new RegExp(String.raw`^${BULLET}(?:\s|$)`);
const CHECKBOX = new RegExp(String.raw`^(?:${BULLET}\s+){1,9}\[(.)\]\s(.*)`, 'su');
const MARKER = new RegExp(
  String.raw`^(?:${BULLET}\s+)?(?:#{1,6} )?(?:TODO|DOING|NOW|LATER|WAIT|WAITING|STARTED|IN-PROGRESS|(DONE|CANCELL?ED))\s(.*)`,
  'su',
);
const TEMPLATE_BLOCK = /^(?:- )?template:: /;
/** Logseq's macros, such as `{{video URL}}`, are none. */
const PLACEHOLDER = /<%|\{\{ ?[\w.+-]+(?::[^{}]{0,100})? ?\}\}/;
const CODE = /(?<!`)(`{1,3})[^`]+\1(?!`)/g;

const CLOCK = String.raw`(?<hour>\d\d?):(?<minute>\d\d)`;
const DAY = String.raw`(?<day>[12]\d{3}-\d\d-\d\d)(?!\d)`;
const DATE = String.raw` {0,9}(?:\[\[)?${DAY}(?:(?:\|[^[\]]{0,100})?\]\])?(?:[T ]${CLOCK}(?::\d\d(?:\.\d{1,9})?)?(?<offset>Z|[+-]\d\d:\d\d)?(?<half> ?[ap]m\b)?)?`;
const emoji = (signs: string) => new RegExp(`[${signs}]\ufe0f?${DATE}`, 'giu');
const field = (name: string) => new RegExp(String.raw`(?:[[(] ?|(?<!\S))${name} ?::${DATE}(?: ?[\])])?`, 'giu');
const planning = (name: string) =>
  new RegExp(String.raw`${name}: ?<${DAY}(?: [^\s\d<>]{1,12})?(?: ${CLOCK})?[^<>]{0,40}>`, 'gu');

/** As the Tasks plugin, Dataview and Logseq write them. When it is due comes before when it is scheduled. */
const DATES = [
  emoji('📅📆🗓'),
  field('due'),
  planning('DEADLINE'),
  emoji('⏳⌛'),
  field('scheduled'),
  planning('SCHEDULED'),
];
const OTHER_FIELDS = [
  emoji('🛫➕✅❌⏰'),
  /🔁\ufe0f?[\w ,!]*|[🆔⛔🏁]\ufe0f? ?[\w,-]+|[🔺⏫🔼🔽⏬]\ufe0f?|\[#[A-C]\]|(?<!\S)\^[\w-]+\s*$/gu,
  /[[(](?:start|created|completion|cancelled|repeat|priority|id|dependsOn|onCompletion)::[^[\]()]{0,200}[\])]/g,
];

function dateIn(text: string): string | undefined {
  for (const { groups = {} } of DATES.flatMap((pattern) => [...text.matchAll(pattern)])) {
    const { day = '', hour, minute, offset = '', half } = groups;
    if (!DateTime.fromISO(day, { zone: 'utc' }).isValid) continue;
    const hours = half && Number(hour) <= 12 ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
    const time = `${day}T${String(hours).padStart(2, '0')}:${minute}${offset.toUpperCase()}`;
    return DateTime.fromISO(time, { zone: 'utc' }).isValid ? time : day;
  }
  return undefined;
}

function textOf(written: string): string {
  const bare = [...DATES, ...OTHER_FIELDS].reduce((text, pattern) => text.replace(pattern, ' '), written);
  return clip((plainText(bare) || bare).replace(/\s+/g, ' ').normalize('NFC'), TEXT_BYTES).trim();
}

/** Lines and offsets stay. */
function blanked(text: string, spans: Span[]): string {
  let [done, end] = ['', 0];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    if (span.end <= end) continue;
    const start = Math.max(end, span.start);
    done += text.slice(end, start) + text.slice(start, span.end).replace(/[^\n]/g, ' ');
    end = span.end;
  }
  return done + text.slice(end);
}

/** A note's lines without front matter, fenced code and comments. */
function visibleLines(given: string) {
  const body = withLf(storable(given)).replace(/^\ufeff/, '');
  const text = blanked(body, [{ start: 0, end: readFrontMatter(body).bodyOffset }]);
  const outline = readOutline(text);
  const hidden = [...outline.hidden];
  const ignore = () => {};
  scanInline(text, outline, {
    hidden: (span) => hidden.push(span),
    ...{ wikilink: ignore, markdownLink: ignore, tag: ignore, blockId: ignore, warning: ignore },
  });
  const prose = blanked(text, outline.literal).split('\n');
  return blanked(text, hidden)
    .split('\n')
    .map((line, at) => {
      const content = line.replace(INDENT, '');
      const cut = storable(content.slice(0, LONGEST_LINE)).replaceAll('\u00a0', ' ');
      return { indent: line.length - content.length, content: cut, literal: prose[at]?.trim() === '' };
    });
}

type Line = ReturnType<typeof visibleLines>[number];

/** Each line that opens a list item or a task, with the lines that go on with it. */
function itemsOf(lines: Line[]) {
  const items: (Line & { line: number; rest: string[] })[] = [];
  let open: (typeof items)[number] | undefined;
  for (const [at, line] of lines.entries()) {
    const { content, indent } = line;
    if (ITEM.test(content) || MARKER.test(content)) {
      open = { ...line, line: at + 1, rest: [] };
      items.push(open);
    } else if (open && content && (indent > open.indent || /^(?:DEADLINE|SCHEDULED):/.test(content))) {
      open.rest.push(content);
    } else open = undefined;
  }
  return items;
}

/** In the note's order. Any text is a note, so this never throws. */
export function findTasks(body: string): Task[] {
  const tasks: Task[] = [];
  let templateIndent = Infinity;
  for (const { line, indent, content, literal, rest } of itemsOf(visibleLines(body))) {
    if (indent > templateIndent) continue;
    templateIndent = [content, ...rest].some((each) => TEMPLATE_BLOCK.test(each)) ? indent : Infinity;
    // What Markdown takes for indented code is to Logseq the child of a heading.
    const [box, marker] = [literal ? null : CHECKBOX.exec(content), MARKER.exec(content)];
    const written = (box ?? marker)?.[2];
    if (written === undefined || templateIndent < Infinity || PLACEHOLDER.test(written)) continue;
    const due = dateIn([written, ...rest].map((each) => each.replace(CODE, '')).join('\n'));
    const text = due && textOf(written);
    if (!text) continue;
    const ticked = box ? /[x-]/i.test(box[1] ?? '') : marker?.[1] !== undefined;
    tasks.push({ line, text, hash: createHash('sha256').update(text.toLowerCase()).digest('base64url'), due, ticked });
  }
  return tasks;
}
