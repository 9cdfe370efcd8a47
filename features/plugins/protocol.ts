import { z } from 'zod';
import { storable } from '../../platform/markdown/limits.ts';
import { ExcessiveJson, parseBoundedJson } from '../../platform/text/bounded-json.ts';
import { boundedList } from '../../platform/text/bounded-list.ts';
import type { Values } from './settings.ts';

const MB = 1024 * 1024;
export const MAX_OUTPUT_BYTES = 256 * MB;
export const MAX_LINES = 1_000_000;
/** What lies between two cursors is held in memory, and written in one transaction. */
export const BATCH = { changes: 10_000, bytes: 32 * MB };
export const MAX_CURSOR_LENGTH = 65_536;
export const MAX_WARNINGS = 20;
const NEWLINE = 10;

/** What a plugin reads from its standard input. */
export interface PluginInput<Settings = Values> {
  settings: Settings;
  cursor: string | null;
  /** The keys of the notes that it has put and that are still there. */
  keys: string[];
  allow_private_urls: boolean;
}

const key = z.string().min(1);
const time = z.iso
  .datetime({ offset: true })
  .refine((text) => /^(?!0000)\d{4}-/.test(new Date(text).toJSON() ?? ''), 'Expected a year from 1 to 9999')
  .nullish();

const line = z.discriminatedUnion('op', [
  z.strictObject({
    op: z.literal('put'),
    key,
    body: z.string(),
    title: z.string().max(1000).nullish(),
    tags: boundedList(z.string().max(100), 500).nullish(),
    index_only: z.boolean().optional(),
    created_at: time,
    updated_at: time,
  }),
  z.strictObject({ op: z.literal('delete'), key }),
  z.strictObject({ op: z.literal('leaving'), key }),
  z.strictObject({
    op: z.literal('cursor'),
    cursor: z
      .string()
      .max(MAX_CURSOR_LENGTH)
      .refine((text) => storable(text) === text, 'Expected no NUL and no half of a surrogate pair'),
  }),
  z.strictObject({ op: z.literal('warning'), message: z.string() }),
]);

export type Line = z.infer<typeof line>;
export type Put = Extract<Line, { op: 'put' }>;

/** Changes that take effect together. Of several to one key, the last counts. */
export interface Batch {
  puts: Put[];
  deletes: string[];
  /** The keys that this sync has said it will delete. */
  leaving: string[];
  warnings: string[];
  /** Missing from the last batch, which only a clean exit lets through. */
  cursor?: string;
}

const refusal = (code: string, message: string) => Object.assign(new Error(message), { code });
const flood = (what: string) => refusal('plugin_flooded', `The plugin wrote more than ${what}.`);
const utf8 = new TextDecoder('utf-8', { fatal: true });

/** The line is not quoted, since it holds a user's text. */
function readLine(bytes: Buffer, number: number): Line | undefined {
  const bad = (why: string) => refusal('plugin_bad_line', `Line ${number} of the plugin's output ${why}.`);
  let json: unknown;
  try {
    const text = utf8.decode(bytes).trim();
    if (text === '') return undefined;
    json = parseBoundedJson(text);
  } catch (error) {
    throw bad(error instanceof ExcessiveJson ? error.message : 'is not JSON in UTF-8');
  }
  const { data, error } = line.safeParse(json);
  const [fault] = error?.issues ?? [];
  if (!fault) return data;
  if (fault.code === 'unrecognized_keys') throw bad('has a field that the protocol does not know');
  throw bad(`is not valid. ${fault.path.join('.') || 'It'}: ${fault.message}`);
}

type Output = AsyncIterable<Buffer> | Iterable<Buffer>;

/** A chunk's lines come together: waiting for each would make a flood of short ones slow to refuse. */
async function* linesOf(output: Output): AsyncGenerator<Buffer[]> {
  let [parts, held] = [[] as Buffer[], 0];
  for await (const chunk of output) {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const line = chunk.subarray(start, end);
      lines.push(held > 0 ? Buffer.concat([...parts, line]) : line);
      [parts, held, start] = [[], 0, end + 1];
    }
    yield lines;
    parts.push(chunk.subarray(start));
    held += chunk.length - start;
    if (held > BATCH.bytes) throw flood(`${BATCH.bytes / MB} MB in one line`);
  }
  if (held > 0) yield [Buffer.concat(parts)];
}

/** Gives a batch at each cursor, and a last one when the output has ended well. */
export async function* batchesOf(output: Output): AsyncGenerator<Batch> {
  const changes = new Map<string, Put | null>();
  const [warnings, leaving] = [[] as string[], [] as string[]];
  let [number, bytes] = [0, 0];

  function take(): Batch {
    const puts = [...changes.values()].filter((put) => put !== null);
    const deletes = [...changes.keys()].filter((key) => !changes.get(key));
    changes.clear();
    bytes = 0;
    return { puts, deletes, leaving: [...leaving], warnings: warnings.splice(0) };
  }

  for await (const lines of linesOf(output)) {
    for (const text of lines) {
      if (++number > MAX_LINES) throw flood(`${MAX_LINES} lines`);
      bytes += text.length;
      if (bytes > BATCH.bytes) throw flood(`${BATCH.bytes / MB} MB without a cursor`);
      const said = readLine(text, number);
      if (said?.op === 'cursor') yield { ...take(), cursor: said.cursor };
      else if (said?.op === 'warning') warnings.push(said.message);
      else if (said?.op === 'leaving') leaving.push(said.key);
      else if (said) changes.set(said.key, said.op === 'put' ? said : null);
      if (changes.size > BATCH.changes) throw flood(`${BATCH.changes} changes without a cursor`);
    }
  }
  yield take();
}
