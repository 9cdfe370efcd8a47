import { gapsBetween, type Span } from './span.ts';

/** Encoded data, wherever it stands. */
const OPAQUE = [
  /(?:!?\[[^[\]\n]{0,200}\]\(|<img\s[^<>]{0,200}?)?\bdata:[a-z]{1,20}\/[\w.+;=-]{1,100},[^\s)"'>]*(?:\)|["'][^<>]{0,200}>)?/gi,
  /(?<![\w+/=-])[\w+/=-]{200}[\w+/=-]*/g,
  // Base64 that is wrapped in lines, with its shorter last line.
  /^[ \t]{0,20}[A-Za-z\d+/]{60,199}={0,2}$(?:\n[A-Za-z\d+/]{1,59}={0,2}$)?/gm,
];

/** What the Excalidraw plugin writes around a drawing's text. */
const DRAWING = [
  /^==⚠.*/gm,
  /^#{1,2} (?:Excalidraw Data|Text Elements|Element Links)$/gm,
  /^#{1,2} (?:Embedded [Ff]iles|Drawing)$.*/gms,
];

/** The paragraphs that are left of a text without its hidden spans. Each is a verbatim slice. */
export function proseParagraphs(text: string, hidden: Span[], isDrawing: boolean): string[] {
  const data = (isDrawing ? [...OPAQUE, ...DRAWING] : OPAQUE).flatMap((pattern) =>
    Array.from(text.matchAll(pattern), (match) => ({ start: match.index, end: match.index + match[0].length })),
  );
  return gapsBetween(hidden.concat(data), text.length)
    .flatMap(({ start, end }) => text.slice(start, end).split(/\n[ \t]{0,200}\n|(?<!\s)\s{100}/))
    .map((paragraph) => paragraph.trim())
    .filter((paragraph) => /[\p{L}\p{N}]/u.test(paragraph));
}
