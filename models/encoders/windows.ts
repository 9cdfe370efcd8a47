const sentences = new Intl.Segmenter('en', { granularity: 'sentence' });

/** The fewest stretches of equal length that hold `tokens`. Neighbours overlap, so that a cut loses no phrase. */
function overlapping<Token>(tokens: Token[], size: number): Token[][] {
  if (tokens.length <= size) return [tokens];
  const overlap = size >> 3;
  const count = Math.ceil((tokens.length - overlap) / (size - overlap));
  const step = Math.ceil((tokens.length - overlap) / count);
  return Array.from({ length: count }, (_, index) => tokens.slice(index * step, (index + 1) * step + overlap));
}

/** All of a text, as windows of at most `size` tokens that end where sentences do. There is always one. */
export function windowsOf<Token>(text: string, tokenize: (text: string) => Token[], size: number): Token[][] {
  const pieces = [...sentences.segment(text)].flatMap(({ segment }) => overlapping(tokenize(segment), size));
  let left = pieces.reduce((sum, piece) => sum + piece.length, 0);
  const windows: Token[][] = [];
  let window: Token[] = [];
  for (const piece of pieces) {
    // Even shares: a last window of a few words would be near to too many queries.
    const share = left / Math.ceil(left / size);
    if (window.length > 0 && (window.length + piece.length > size || window.length >= share)) {
      windows.push(window);
      left -= window.length;
      window = [];
    }
    window.push(...piece);
  }
  return window.length > 0 || windows.length === 0 ? [...windows, window] : windows;
}
