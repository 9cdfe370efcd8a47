import { EXTRACTOR, Refusal } from '../../documents/index.ts';
import type { ListedNote } from '../files/listing.ts';
import type { NoteFile } from '../files/note-file.ts';
import type { VaultNote } from '../notes-store.ts';
import type { FileProblem } from './changes.ts';
import type { VaultOptions } from './options.ts';

/** By path. */
export type Refused = Map<string, FileProblem>;

const refusalStamp = (stamp: string) => `${EXTRACTOR.version} ${stamp}`;

/** A refusal can cost the whole time limit, so it stands until the file or the extractor changes. */
export function standingRefusal(refused: Refused, { path, stamp }: ListedNote): FileProblem | undefined {
  const problem = refused.get(path);
  return problem?.stamp === refusalStamp(stamp) ? problem : undefined;
}

/** Gives a document its text, unless its note has the text of these very bytes. */
export async function withText(
  { options, signal }: { options: VaultOptions; signal: AbortSignal | undefined },
  file: NoteFile,
  note: VaultNote | undefined,
): Promise<NoteFile | { refusal: string; stamp?: string }> {
  if (!file.original) return file;
  if (note?.hash === file.hash) return { ...file, warnings: note.warnings };
  try {
    const { markdown, warnings } = await options.extract(file.original.format, file.original.bytes, signal);
    return { ...file, body: markdown, warnings };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { refusal: error.message, ...(file.stamp && { stamp: refusalStamp(file.stamp) }) };
  }
}
