import { Refusal } from '../refusal.ts';

const SIGNATURES = [
  ['504b0304', 'a ZIP archive, such as an .xlsx or a .docx'],
  ['d0cf11e0', 'an old or encrypted Office file'],
  ['255044462d', 'a PDF'],
  ['1f8b08', 'a gzip archive'],
] as const;
const SAMPLED_CHARACTERS = 8192;

/** Any bytes decode to some text, so a file of another kind would come in as noise. */
export function refuseBinary(bytes: Buffer, text: string): void {
  const head = bytes.toString('hex', 0, 8);
  const sample = text.slice(0, SAMPLED_CHARACTERS);
  const controls = sample.match(/[^\P{Cc}\s]/gu)?.length ?? 0;
  const noise = controls > 4 && controls * 25 > sample.length;
  const kind = SIGNATURES.find(([start]) => head.startsWith(start))?.[1] ?? (noise && 'binary data');
  if (kind) throw new Refusal('corrupt', `It is ${kind}, and not text. Give it the extension of its format.`);
}
