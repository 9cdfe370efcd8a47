import { maxHeaderSize } from 'node:http';
import { LONGEST_ANSWER_BYTES } from '../features/billing/charge-webhook.ts';
import { LARGEST_AMOUNT } from '../features/billing/money.ts';
import { LONGEST as LONGEST_LOG_ENTRY } from '../features/blog/operations.ts';
import { CAPS } from '../features/documents/extractor.ts';
import { DEEPEST as DEEPEST_HTML } from '../features/documents/formats/html.ts';
import { MOST_PARTS } from '../features/documents/formats/package.ts';
import { MOST_COLUMNS } from '../features/documents/formats/xlsx.ts';
import { MAX_DOCUMENT_BYTES, MAX_UNPACKED_BYTES } from '../features/documents/formats.ts';
import * as feed from '../features/feeds/feed.ts';
import { MOST_APPENDED } from '../features/memory/conversations/operations.ts';
import { APPEND_BODY_LIMIT } from '../features/memory/conversations/routes.ts';
import { MAX_METADATA_BYTES } from '../features/notes/metadata.ts';
import { MAX_BULK_NOTES, MAX_TITLE_CHARACTERS, NOTES_BODY_LIMIT } from '../features/notes/routes.ts';
import { LONGEST_NOTIFICATION_BYTES } from '../features/notifications/notification.ts';
import * as plugin from '../features/plugins/protocol.ts';
import { LONGEST_CRON } from '../features/reminders/messages/cron.ts';
import { LONGEST_MESSAGE, MOST_COMING_MESSAGES } from '../features/reminders/messages/operations.ts';
import { LONGEST_TODO, MOST_OPEN_TODOS } from '../features/reminders/todos/operations.ts';
import { LONGEST_PHRASE, MOST_YEARS_AWAY } from '../features/reminders/when/moment.ts';
import { projectName } from '../features/route.ts';
import { MAX_QUERY_CHARACTERS, MAX_QUERY_TAGS } from '../features/search/operations.ts';
import { MOST_QUERY_WORDS } from '../features/search/search-terms.ts';
import { LONGEST_ROW_BYTES } from '../features/transfer/export-file.ts';
import { LONGEST_LIMIT_MS, MOST_OUTPUT_BYTES } from '../platform/executors.ts';
import { MAX_REDIRECTS } from '../platform/http/outbound.ts';
import { LIMITS, MAX_NAME_BYTES } from '../platform/markdown/limits.ts';
import { MAX_KEY_BYTES, MAX_NOTE_BYTES } from '../platform/markdown/note-limits.ts';
import { MAX_DEPTH } from '../platform/markdown/outline.ts';
import { MAX_SALVAGED_CHARS } from '../platform/markdown/properties.ts';
import { DEFAULT_LIST_LIMIT, MAX_LIST_LIMIT } from '../platform/pagination.ts';
import { DEEPEST as DEEPEST_JSON, MOST_VALUES } from '../platform/text/bounded-json.ts';
import { THREAD_MEMORY_MB } from '../platform/threads.ts';
import { DEEPEST_NESTING } from '../plugins/bookmarks/export.ts';
import { MAX_EXPORT_BYTES } from '../plugins/bookmarks/sync.ts';
import { MAX_DOWNLOAD_BYTES } from '../plugins/git/repository.ts';
import { MAX_MESSAGE_BYTES } from '../workers/mcp/server.ts';
import { MINUTE, formatDuration as time } from '../workflows/rules/duration.ts';
import { LONGEST_PLUGIN_MS, NETWORK_LIMIT_MS, PARSE_LIMIT_MS } from '../workflows/rules/time-limits.ts';

const [KB, MB] = [2 ** 10, 2 ** 20];
const n = (amount?: number | null) => amount?.toLocaleString('en') ?? '';

function size(bytes: number): string {
  if (bytes % MB === 0) return `${n(bytes / MB)} MB`;
  return bytes % KB === 0 && bytes > KB ? `${n(bytes / KB)} KB` : `${n(bytes)} bytes`;
}

const reading = `${time(PARSE_LIMIT_MS)}, ${THREAD_MEMORY_MB} MB of heap`;
const { least, most } = feed.INTERVAL_MINUTES;
const SKIPPED = 'an error in SQL; skipped in a vault or by a plugin';

/** What is limited, the limit, and what happens past it. */
export const limitRows = (defaultBodyLimit: number) => [
  ['A request with notes', `${size(NOTES_BODY_LIMIT)}, ${n(MAX_BULK_NOTES)} notes`, '413; 400'],
  ['An MCP message', size(MAX_MESSAGE_BYTES), '413'],
  ['An append to a conversation or the result log', size(APPEND_BODY_LIMIT), '413'],
  ['Any other JSON request', size(defaultBodyLimit), '413'],
  ['JSON in a request, a feed or a plugin line', `${n(MOST_VALUES)} values, ${DEEPEST_JSON} deep`, 'Refused'],
  ["A request's path and headers", size(maxHeaderSize), '431'],
  ['A page of a list', `${n(MAX_LIST_LIMIT)} items, ${DEFAULT_LIST_LIMIT} by default`, '400'],
  ["A note's text", size(MAX_NOTE_BYTES), `413; ${SKIPPED}`],
  ["A note's key", size(MAX_KEY_BYTES), `400; ${SKIPPED}`],
  ["A note's metadata", `${n(MAX_METADATA_BYTES)} bytes of JSON`, '400'],
  ['A given title; a project', `${n(MAX_TITLE_CHARACTERS)}; ${n(projectName.maxLength)} characters`, '400'],
  ...Object.entries(LIMITS).map(([kind, limit]) => [`A note's ${kind}`, n(limit), 'Left out, with a warning']),
  ["A tag, an alias, a link's path", size(MAX_NAME_BYTES), 'Left out, with a warning; 400 for a given tag'],
  ['A title or a heading in the text', size(MAX_NAME_BYTES), 'Shortened'],
  ['Nested lists and quotes', `${MAX_DEPTH} levels, where a list takes two`, 'Read as plain lines'],
  ['Front matter', `${n(MAX_SALVAGED_CHARS)} characters`, 'Only `index_only` and wikilinks are read'],
  ['Parsing a note', reading, 'Only its front matter is read, with a warning'],
  [
    'A document',
    `${size(MAX_DOCUMENT_BYTES)}; unpacked, ${size(MAX_UNPACKED_BYTES)} and ${n(MOST_PARTS)} parts; as Markdown, a note's size`,
    '413; skipped in a vault',
  ],
  ['A sheet', `${n(MOST_COLUMNS)} columns`, '400; skipped in a vault'],
  ['HTML', `${DEEPEST_HTML} elements deep`, "413; skipped in a vault; a feed's entry keeps only its words"],
  ['Reading a document', `${reading}, ${size(CAPS.growthBytes)} of growth`, '413; skipped in a vault'],
  ["A user's feeds; an OPML file", `${n(feed.MAX_FEEDS)}; ${size(feed.MAX_OPML_BYTES)}`, '413'],
  ["A feed's URL", `${n(feed.MAX_URL_CHARACTERS)} characters`, '400'],
  ["A feed's interval", `${time(least * MINUTE)} to ${time(most * MINUTE)}`, '400'],
  [
    'Fetching a feed',
    `${time(NETWORK_LIMIT_MS)}, ${MAX_REDIRECTS} redirects, ${size(feed.MAX_FEED_BYTES)} decompressed`,
    'The poll fails',
  ],
  ['Reading a feed', `${n(feed.MAX_ENTRIES)} entries, ${reading}`, 'The poll fails'],
  ["A feed's entry", size(MAX_NOTE_BYTES), 'Cut, with a remark'],
  [
    'A plugin, between two cursors',
    `${n(plugin.BATCH.changes)} changes, ${size(plugin.BATCH.bytes)}`,
    'The sync fails',
  ],
  [
    "A plugin's sync",
    `${n(plugin.MAX_LINES)} lines, ${size(plugin.MAX_OUTPUT_BYTES)}, a \`time_limit\` of ${time(LONGEST_PLUGIN_MS)}`,
    'The sync fails',
  ],
  ["A plugin's cursor", `${n(plugin.MAX_CURSOR_LENGTH)} characters`, 'The sync fails'],
  ['A `git` download', size(MAX_DOWNLOAD_BYTES), 'The sync fails'],
  ['A `bookmarks` file', `${size(MAX_EXPORT_BYTES)}, ${DEEPEST_NESTING} deep`, 'The sync fails'],
  ['A search', `${n(MAX_QUERY_CHARACTERS)} characters, ${MAX_QUERY_TAGS} tags`, '400'],
  ["A search's keywords", `${MOST_QUERY_WORDS} distinct words`, 'Left out'],
  ["A user's open todos; scheduled messages to come", `${n(MOST_OPEN_TODOS)}; ${n(MOST_COMING_MESSAGES)}`, '409'],
  ['A todo; a scheduled text', `${n(LONGEST_TODO)}; ${n(LONGEST_MESSAGE)} characters`, '400'],
  ['A spoken time', `${LONGEST_PHRASE} characters, ${MOST_YEARS_AWAY} years away`, '400'],
  ['A cron expression', `${LONGEST_CRON} characters`, '400'],
  [
    "An executor's `timeout` and `max_output_bytes`",
    `${time(LONGEST_LIMIT_MS)}, ${n(MOST_OUTPUT_BYTES)}`,
    'Refused at start',
  ],
  [
    'An append of messages',
    `${MOST_APPENDED.messages} messages, ${n(MOST_APPENDED.characters)} characters`,
    '400; 413',
  ],
  [
    "A log entry's label; its content",
    `${n(LONGEST_LOG_ENTRY.label)}; ${n(LONGEST_LOG_ENTRY.content)} characters`,
    '413',
  ],
  ['A notification', size(LONGEST_NOTIFICATION_BYTES), 'Cut'],
  ['An amount', `${n(LARGEST_AMOUNT)} minor units`, '400'],
  ["The charge webhook's answer", `${time(NETWORK_LIMIT_MS)}, ${size(LONGEST_ANSWER_BYTES)}`, 'It is asked again'],
  ["An export's line", size(LONGEST_ROW_BYTES), '`restore` refuses the file'],
];
