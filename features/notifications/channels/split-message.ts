import { markupSpans } from './markup-spans.ts';

/** Telegram's limit, in UTF-16 units. */
const MESSAGE_LIMIT = 4096;

const graphemes = new Intl.Segmenter('en', { granularity: 'grapheme' });

/** Places to cut, best first. An early break makes a short part, but is still better than half a word. */
const SEAM = { paragraph: 0, line: 1, word: 2, early: 3, none: 4 };

/**
 * Cuts a text into ordered parts of at most `limit` UTF-16 units. Only markup or a grapheme that is itself too long
 * for a part is ever cut. Nothing is added, and nothing is left out but parts that would be blank.
 * The same text always gives the same parts, so a sender can resume at any of them.
 */
export function splitMessage(text: string, limit = MESSAGE_LIMIT): string[] {
  const damage = damageByPosition(text, limit);
  const parts: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = text.length - start <= limit ? text.length : bestCut(text, start, limit, damage);
    parts.push(text.slice(start, end));
    start = end;
  }
  return parts.filter((part) => part.trim() !== '');
}

/** For each position, the weight of the markup that a cut there would break. */
function damageByPosition(text: string, limit: number): Uint16Array {
  const damage = new Uint16Array(text.length);
  for (const { start, end, weight } of markupSpans(text)) {
    if (end - start > limit) continue;
    for (let position = start + 1; position < end; position++) damage[position] = (damage[position] ?? 0) + weight;
  }
  return damage;
}

/** The least damage, then the best seam, then the longest part. */
function bestCut(text: string, start: number, limit: number, damage: Uint16Array): number {
  const last = start + limit;
  // One code point past the limit is enough to tell whether a grapheme ends there.
  const segments = graphemes.segment(text.slice(start, last + 2));
  const splitsPair = (text.codePointAt(last - 1) ?? 0) > 0xffff;
  let best = { cut: splitsPair && limit > 1 ? last - 1 : last, cost: Number.POSITIVE_INFINITY };
  for (let cut = last; cut > start && best.cost > 0; cut--) {
    const seam = seamBefore(text, cut);
    const rank = cut - start < limit / 2 ? Math.max(seam, SEAM.early) : seam;
    const cost = (damage[cut] ?? 0) * (SEAM.none + 1) + rank;
    if (cost < best.cost && segments.containing(cut - start)?.index === cut - start) best = { cut, cost };
  }
  return best.cut;
}

function seamBefore(text: string, cut: number): number {
  const previous = text.charAt(cut - 1);
  if (previous === '\n') return /\n\r?\n$/.test(text.slice(Math.max(cut - 3, 0), cut)) ? SEAM.paragraph : SEAM.line;
  return /[ \t\u3000，。；！？、]/.test(previous) ? SEAM.word : SEAM.none;
}
