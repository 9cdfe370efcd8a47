/**
 * Each rule only removes, so the result is never longer than the chunk. Emphasis needs a partner and a
 * word's edge, which spares `snake_case` and `2 * 3`.
 */
const RULES: [pattern: RegExp, replacement: string][] = [
  [/!\[\[[^[\]\n]*\]\]/g, ''],
  [/\[\[[^[\]|\n]*\|([^[\]\n]+)\]\]/g, '$1'],
  [/\[\[(?:[^[\]|#\n]*\/)?#?([^[\]|\n]*?)(?:#?\^[\w-]+)?\|?\]\]/g, '$1'],
  [/!\[[^[\]\n]*\]\((?:[^()\n]|\([^()\n]*\))*\)/g, ''],
  [/\[((?:[^[\]]|\[[^[\]]*\])*)\]\((?:[^()\n]|\([^()\n]*\))*\)/g, '$1'],
  [/^ {0,3}\[[^^[\]\n][^[\]\n]*\]:[ \t]*\S+(?:[ \t]+["'(].*["')])?$/gm, ''],
  [/\[\^[^[\]\s]+\]:?/g, ''],
  [/<(?:br|hr|\/(?:p|div|li|td|th|h[1-6]))\s*\/?>/gi, ' '],
  [/<\/[a-z][\w-]*>|<[a-z][a-z\d-]*(?:\s+[\w:-]+=[^<>]*|\s*\/)?>/g, ''],
  [/<(?:https?|ftp|mailto|obsidian):[^<>\s]*>/g, ''],
  [/\b(?:https?|ftp|obsidian|file):\/\/(?:[^\s<>()[\]"`|，。；：！？、（）]|\([^\s()]*\))*(?<![.,;:!?*_])/g, ''],
  [/(?<![\w*\\])(\*{1,3})(?=[^\s*])([^*\n]+)(?<=\S)\1(?!\*)/g, '$2'],
  [/(\*\*|==|~~)(?=\S)(.+?)(?<=\S)\1/g, '$2'],
  [/(?<![\p{L}\p{N}_\\])(_{1,3})(?=[^\s_])([^_\n]+)(?<=\S)\1(?![\p{L}\p{N}_])/gu, '$2'],
  [/(?<![^\s])\^[a-z\d-]+$/gim, ''],
  [/^([> ]*>) ?\[![\w-]+\][+-]?/gm, '$1'],
  [/\\([[\]*_#|$<>~`])/g, '$1'],
  [/&nbsp;/g, ' '],
  [/(?<=\S)[ \t]{2,}/g, ' '],
  [/(?<![ \t])[ \t]+$/gm, ''],
];

/** Stands in for a code span while the rules run. No chunk holds a NUL. */
const CODE = '\0';

/** What a model reads of a chunk: its words, line for line, without addresses and inline markup. */
export function plainText(chunk: string): string {
  const spans: string[] = [];
  const masked = chunk.replaceAll(CODE, '').replace(/(?<!`)(`{1,3})([^`\n]+)\1(?!`)/g, (_, _ticks, code: string) => {
    return `${CODE}${spans.push(code) - 1}${CODE}`;
  });
  return RULES.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), masked)
    .replace(/\0(\d+)\0/g, (_, index: string) => spans[Number(index)] ?? '')
    .replaceAll(CODE, '')
    .trim();
}
