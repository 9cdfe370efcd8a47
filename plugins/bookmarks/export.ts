import { Parser } from 'htmlparser2';

export const DEEPEST_NESTING = 500;

export interface Bookmark {
  url: string;
  title: string;
  description: string;
  /** From the outermost in. */
  folders: string[];
  tags: string[];
  addedAt: string | undefined;
}

const NOT_AN_EXPORT = 'It is not a bookmarks export. In the browser, choose "Export bookmarks" and save them as HTML.';

/** Browsers count seconds. Some other programs count milliseconds or microseconds. */
function timeOf(text: string | undefined): string | undefined {
  const [earliest, latest] = [Date.UTC(1990, 0), Date.UTC(2200, 0)];
  const ms = [1000, 1, 0.001].map((unit) => Number(text) * unit).find((each) => each >= earliest && each < latest);
  return ms === undefined ? undefined : new Date(ms).toISOString();
}

/** Reads the Netscape format that every browser exports. It refuses half a file, which would delete the other half. */
export function readExport(html: string): Bookmark[] {
  const bookmarks: Bookmark[] = [];
  const lists: string[] = [];
  const heading = { title: '' };
  let [depth, ended, whole, sawList] = [0, false, true, false];
  let last: Bookmark | undefined;
  let write: ((text: string) => void) | undefined;
  const into =
    <Field extends string>(target: Record<Field, string>, field: Field) =>
    (text: string) => {
      target[field] += text;
    };

  const parser = new Parser({
    onopentag(name, { href = '', tags = '', add_date }) {
      if (++depth > DEEPEST_NESTING) throw new Error(`The export is nested more than ${DEEPEST_NESTING} deep.`);
      if (name === 'dt' || name === 'dl') [last, write] = [undefined, undefined];
      if (name === 'dl') lists.push(heading.title);
      if (name === 'dl' || name === 'dt' || name === 'h3') heading.title = '';
      if (name === 'h3') write = into(heading, 'title');
      if (name === 'dd') write = last && into(last, 'description');
      if (name === 'br') write?.(' ');
      // A link inside a description is no bookmark.
      if (name === 'a' && !last) {
        const folders = lists.filter((folder) => folder.trim());
        last = { url: href, title: '', description: '', folders, tags: tags.split(','), addedAt: timeOf(add_date) };
        bookmarks.push(last);
        write = into(last, 'title');
      }
    },
    ontext: (text) => write?.(text),
    onclosetag(name) {
      depth--;
      if (name === 'h3' || (name === 'a' && !last?.description)) write = undefined;
      if (name !== 'dl') return;
      lists.pop();
      [last, write, sawList, whole] = [undefined, undefined, true, whole && !ended];
    },
  });
  // The format never closes its paragraphs, so each folder would lie inside the one before.
  parser.write(html.replace(/<\/?p>/gi, ' '));
  ended = true;
  parser.end();

  if (!sawList || !/<!DOCTYPE\s+NETSCAPE-Bookmark-file/i.test(html.slice(0, 4096))) throw new Error(NOT_AN_EXPORT);
  if (!whole) throw new Error('The export is cut short: a folder in it never ends. Export the bookmarks again.');
  return bookmarks;
}
