/** What tokenizers split at: a word with the space before it, digits, a run of white space, or any other character. */
const PIECE = / ?([A-Z]?[a-z]+|[A-Z]+)|(\d+)|(\s+)|./gsu;

function costOf([piece, word, digits, space]: RegExpExecArray): number {
  if (word) return Math.ceil(word.length / (/[a-z]/.test(word) ? 4 : 2));
  if (digits) return Math.ceil(digits.length / 2);
  if (space) return Math.ceil(space.length / 4);
  const bytes = Buffer.byteLength(piece);
  return bytes === 1 ? 1 : bytes === 4 ? 3 : bytes / 2;
}

/** The caller's tokenizer is not known, so this errs on the high side. */
export function estimateTokens(text: string): number {
  let total = 0;
  for (const piece of text.matchAll(PIECE)) total += costOf(piece);
  return Math.ceil(total);
}
