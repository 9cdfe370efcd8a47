import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { crc32 } from 'node:zlib';
import yauzl, { type Entry, type Options, type ZipFile } from 'yauzl';
import { MAX_UNPACKED_BYTES } from '../formats.ts';
import { corrupt, encrypted, Refusal, tooLargeUnpacked } from '../refusal.ts';

/** By path, in lower case. */
export type Parts = Map<string, Buffer>;

export const MOST_PARTS = 10_000;
/** Office's container before 2007, which it still uses for an encrypted file. */
const COMPOUND_FILE = 'd0cf11e0a1b11ae1';

function entriesOf(zip: ZipFile): Promise<Entry[]> {
  return new Promise((resolve, reject) => {
    const entries: Entry[] = [];
    zip.on('error', reject).on('end', () => resolve(entries));
    zip.on('entry', (entry) => entries.push(entry) && zip.readEntry()).readEntry();
  });
}

/** Opens a .docx or an .xlsx. The sizes that it states are checked first, and a part that outgrows its own is damage. */
export async function unpack(bytes: Buffer): Promise<Parts> {
  if (bytes.toString('hex', 0, 8) === COMPOUND_FILE) {
    if (bytes.includes('EncryptedPackage', 0, 'utf16le')) throw encrypted();
    throw new Refusal('corrupt', 'It is in the old .doc or .xls format. Save it as .docx or .xlsx.');
  }
  const open = promisify<Buffer, Options, ZipFile>(yauzl.fromBuffer);
  const zip = await open(bytes, { lazyEntries: true, autoClose: false, validateEntrySizes: true });
  if (zip.entryCount > MOST_PARTS) throw new Refusal('too_large', `It has more than ${MOST_PARTS} parts. Split it.`);
  const entries = await entriesOf(zip);
  if (entries.some((entry) => entry.isEncrypted())) throw encrypted();
  if (entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0) > MAX_UNPACKED_BYTES) throw tooLargeUnpacked();

  const parts: Parts = new Map();
  const read = promisify<Entry, NodeJS.ReadableStream>(zip.openReadStream.bind(zip));
  for (const entry of entries) {
    const part = await buffer(await read(entry));
    if (crc32(part) !== entry.crc32) throw corrupt('is damaged: a checksum does not match');
    parts.set(entry.fileName.toLowerCase(), part);
  }
  return parts;
}
