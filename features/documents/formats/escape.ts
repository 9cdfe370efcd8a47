const MARKUP = new RegExp(
  [
    /\\(?=[!-/:-@[-`{-~]|$)/,
    /`|(?<! )\*|\*(?! )|~(?=~)|%(?=%)/,
    /(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/u,
    // A wiki link, a link or its definition.
    /\[(?=\[)|(?<=\[)\[|(?<=\])[(:]/,
    // HTML, an entity, a tag.
    /<(?=[a-zA-Z/!?]|$)|&(?=#?\w{1,32};)|(?<![\p{L}\p{N}/&])#(?=[\p{L}_])/u,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gu',
);

/** Escapes only what Markdown would take for markup, so that `order_id` and `[1]` read as they were written. */
export function escapeInline(text: string): string {
  return text.replace(MARKUP, '\\$&');
}

/** For text that may begin a line. */
export function escapeText(text: string): string {
  return escapeInline(text)
    .replace(/^( *)(>|#{1,6}(?= |$)|[-+*](?= |$)|-(?=-+ *$)|=(?==* *$))/gm, '$1\\$2')
    .replace(/^( *\d{1,9})([.)])(?= |$)/gm, '$1\\$2');
}
