import { decodeHTML } from 'entities';
import { byteLength, clip } from '../../platform/markdown/limits.ts';
import { MAX_NOTE_BYTES } from '../../platform/markdown/note-limits.ts';
import { escapeInline, escapeText, htmlToMarkdown } from '../documents/index.ts';
import type { Entry } from './feed.ts';

const CUT = '\n\n*The rest of this entry is too long for a note.*\n';

const autolink = (url: string) => `<${url.replace(/[<> ]/g, encodeURIComponent)}>`;

/** HTML that is nested too deeply to convert still gives its words. */
function contentOf({ html, baseUrl }: Entry): string {
  try {
    return htmlToMarkdown(html, { baseUrl });
  } catch {
    return escapeText(
      decodeHTML(html.replace(/<[^<>]*>/g, ' '))
        .replace(/\s+/g, ' ')
        .trim(),
    );
  }
}

function bodyOf(entry: Entry): string {
  const { title, link, date, enclosures } = entry;
  const origin = [link && autolink(link), date?.toISOString().slice(0, 10)].filter(Boolean).join(' · ');
  const parts = [title && `# ${escapeInline(title)}`, origin, contentOf(entry), ...enclosures.map(autolink)];
  const body = `${parts.filter(Boolean).join('\n\n')}\n`.replaceAll('\0', '');
  return byteLength(body) <= MAX_NOTE_BYTES ? body : clip(body, MAX_NOTE_BYTES - byteLength(CUT)) + CUT;
}

/** The Markdown of each entry. */
export function entryNotes(entries: Entry[]): string[] {
  return entries.map(bodyOf);
}
