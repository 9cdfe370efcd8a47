import MarkdownIt from 'markdown-it';

// Each pattern is sticky, and stops at the next opener of its kind or at a fixed length, which keeps a scan linear.

/** `[[1]](https://…)` is none: it is a Markdown link whose text is in brackets. */
export const WIKILINK = /\[\[((?:[^[\]\n]|\[[^[\]\n]{0,200}\](?!\](?!\]))){1,1000})\]\](?!\(http)/y;
/** Prices such as $5 and $6 are no mathematics. */
export const INLINE_MATH = /\$(?!\s)((?:[^$\\\n]|\\.){1,1000})(?<!\s)\$(?!\d)/y;

/** Each becomes a token of that name, whose content is the pattern's group, as it was typed. */
const MARKS: [name: string, pattern: RegExp][] = [
  ['wikilink', new RegExp(`!?${WIKILINK.source}`, 'y')],
  ['footnote', /(?<=^|\n)\[\^([^[\]\s]{1,200})\]:/y],
  ['footnote', /\[\^([^[\]\s]{1,200})\](?!\()/y],
  ['callout', /\[!([\w-]{1,200})\](?![([])[+-]?/y],
  ['highlight', /==(?=\S)([^=\n]{1,1100})(?<=\S)==/y],
  ['math', /\$\$((?:[^$\\]|\\.){1,1100})\$\$/sy],
  ['math', INLINE_MATH],
];

/** A parser of Markdown with Obsidian's additions. The page bundles this file, so it may use nothing of Node's. */
export function dialectParser() {
  const parser = new MarkdownIt({ html: false, linkify: true });
  parser.normalizeLink = (destination) => destination;

  // `[^1]: [[Source]]` is a footnote, whose text is prose. Markdown would take it for a link's definition, and hide it.
  parser.block.ruler.before('reference', 'footnote', (state, line) => {
    const start = (state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0);
    if (!state.src.startsWith('[^', start)) return false;
    const content = state.src.slice(start, state.eMarks[line]);
    state.push('paragraph_open', 'p', 1).map = [line, line + 1];
    Object.assign(state.push('inline', '', 0), { content, map: [line, line + 1], children: [] });
    state.push('paragraph_close', 'p', -1);
    state.line = line + 1;
    return true;
  });

  parser.inline.ruler.before('link', 'marks', (state, silent) => {
    for (const [name, pattern] of MARKS) {
      pattern.lastIndex = state.pos;
      const found = pattern.exec(state.src);
      if (!found || pattern.lastIndex > state.posMax) continue;
      if (!silent) state.push(name, '', 0).content = found[1] ?? '';
      state.pos += found[0].length;
      return true;
    }
    return false;
  });
  return parser;
}
