import { createHash } from 'node:crypto';
import type { Line, PluginInput } from '../../features/plugins/protocol.ts';
import { readBounded, reasonOf } from '../../features/vaults/files/files.ts';
import { decodeText } from '../../platform/text/decode-text.ts';
import { NETWORK_LIMIT_MS } from '../../workflows/rules/time-limits.ts';
import { isSynced, pass } from '../pass.ts';
import { readExport } from './export.ts';
import { notesOf } from './notes.ts';

/** An export holds every site's icon, so it is far larger than its text. */
export const MAX_EXPORT_BYTES = 50 * 1024 * 1024;

type Input = PluginInput<{ file?: string; url?: string; index_only: boolean }>;

async function download(url: string, allowPrivate: boolean): Promise<Buffer> {
  const { request } = await import('../../platform/http/outbound.ts');
  const signal = AbortSignal.timeout(NETWORK_LIMIT_MS);
  const { status, body } = await request({ url, allowPrivate, signal, maxBytes: MAX_EXPORT_BYTES });
  if (status !== 200) throw new Error(`The link answered with status ${status}.`);
  return body;
}

async function read(file: string): Promise<Buffer> {
  const { bytes } = await readBounded(file, MAX_EXPORT_BYTES, 'follow').catch((error) => {
    throw new Error(`${file} cannot be read (${reasonOf(error)}).`);
  });
  if (!bytes) throw new Error(`${file} is over the limit of 50 MB.`);
  return bytes;
}

export async function* sync(input: Input): AsyncGenerator<Line> {
  const { file, url = '', index_only } = input.settings;
  const bytes = await (file === undefined ? download(url, input.allow_private_urls) : read(file));
  const version = createHash('sha256').update(bytes).digest('hex');
  if (isSynced(input.cursor, version)) return;

  const { text, warnings } = decodeText(bytes);
  const { notes, leftOut } = notesOf(readExport(text));
  if (leftOut > 0) warnings.push(`Bookmarks that are no web addresses were left out: ${leftOut}.`);
  yield* warnings.map((message): Line => ({ op: 'warning', message }));
  const entries = notes.map((note) => ({ key: note.key, bytes: Buffer.byteLength(note.body), note }));
  yield* pass(input, version, entries, async (step) => step.map(({ note }) => ({ ...note, index_only })));
}
