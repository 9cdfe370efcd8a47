const PROLOG_OR_ELEMENT = /<!--.*?(?:-->|$)|<\?.*?(?:\?>|$)|<((?:[\w.-]{1,40}:)?([a-z][\w.-]{0,40}))(?=[\s/>])/gis;

export interface XmlDocument {
  /** The local name of the first element, in lower case. */
  root: string;
  /** That element alone, without a DTD or what a server printed after it. Missing when it is never closed. */
  xml: string | undefined;
}

/** The parser takes a document that was cut off for a whole one, and guesses a format from any tag in the text. */
export function xmlDocument(text: string): XmlDocument | undefined {
  for (const { 1: name, 2: root, index } of text.matchAll(PROLOG_OR_ELEMENT)) {
    if (!name || !root) continue;
    const closings = text.matchAll(new RegExp(`</${name.replaceAll('.', '\\.')}\\s{0,100}>`, 'gi'));
    const last = [...closings].at(-1);
    const opening = text.slice(index, text.indexOf('>', index) + 1);
    const empty = opening.endsWith('/>') ? opening : undefined;
    return { root: root.toLowerCase(), xml: last ? text.slice(index, last.index + last[0].length) : empty };
  }
  return undefined;
}
