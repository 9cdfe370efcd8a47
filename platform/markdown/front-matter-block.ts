export interface FrontMatterBlock {
  /** The text between the fences, with LF line ends. */
  yaml: string;
  bodyOffset: number;
  warning: string | null;
}

const OPENING = /^\uFEFF?(\s*)---[ \t]*(?:\r\n?|\n)/;
const CLOSING = /(?<![^\r\n])(?:-{3,}|\.\.\.)[ \t]*(?:\r\n?|\n|$)/;
const MAX_UNCLOSED_CHARS = 20_000;
const PROPERTY = /^[^\r\n:]{1,100}:(?!\/\/)/m;
const STARTS_WITH_PROPERTY = /^[\w-]{1,100} ?:\s/;

/** Finds the front matter. Prose between two horizontal rules is none. */
export function findFrontMatter(body: string): FrontMatterBlock | null {
  const opening = OPENING.exec(body);
  if (!opening) return null;
  const rest = body.slice(opening[0].length);
  const indented = opening[1] !== '';
  if (indented && !STARTS_WITH_PROPERTY.test(rest)) return null;

  const closing = CLOSING.exec(rest);
  if (!closing) return unclosed(rest, opening[0].length);
  const yaml = withLf(rest.slice(0, closing.index));
  if (yaml.trim() !== '' && !PROPERTY.test(yaml)) return null;
  return {
    yaml,
    bodyOffset: opening[0].length + closing.index + closing[0].length,
    warning: indented ? 'The front matter does not start the first line; it was read all the same.' : null,
  };
}

/** Without a closing fence, the front matter is the run of lines that look like properties. */
function unclosed(rest: string, offset: number): FrontMatterBlock | null {
  if (!STARTS_WITH_PROPERTY.test(rest)) return null;
  const length = /(?<=\n|\r(?!\n))(?![\w-][\w -]{0,100}:\s|[ \t]+\S|- )/.exec(rest)?.index ?? rest.length;
  return {
    yaml: withLf(rest.slice(0, length)),
    bodyOffset: offset + length,
    warning: 'The front matter has no closing "---"; it was read as far as its lines look like properties.',
  };
}

/** The lines that may have been meant as front matter, however broken it is. */
export function possibleFrontMatter(body: string): string {
  const opening = OPENING.exec(body);
  if (!opening) return '';
  const rest = body.slice(opening[0].length);
  return rest.slice(0, CLOSING.exec(rest)?.index ?? MAX_UNCLOSED_CHARS);
}

export function withLf(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}
