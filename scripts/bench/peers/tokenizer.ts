import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { installTokenizer } from './install.ts';

/** tiktoken names a cached file after the address that it would fetch it from. */
const O200K_ADDRESS = 'https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken';

/** `o200k_base`, which is LightRAG's default. */
export async function loadTokenizer() {
  const load = createRequire(`${await installTokenizer()}/`);
  const ranks = load('js-tiktoken/ranks/o200k_base');
  const encoder = new (load('js-tiktoken/lite').Tiktoken)(ranks);
  const counts = new Map<string, number>();
  return {
    count(text: string): number {
      if (!counts.has(text)) counts.set(text, encoder.encode(text, [], []).length);
      return counts.get(text);
    },
    /** Spares Python's tiktoken its download. It checks the file against the original's SHA-256. */
    fillCache(folder: string): void {
      const lines = ranks.bpe_ranks.split('\n').flatMap((run) => {
        const [, first, ...tokens] = run.split(' ');
        return tokens.map((token, n) => `${token} ${Number(first) + n}\n`);
      });
      writeFileSync(join(folder, createHash('sha1').update(O200K_ADDRESS).digest('hex')), lines.join(''));
    },
  };
}
