import type { ComponentChildren } from 'preact';
import { plainText } from '../../platform/markdown/plain-text.ts';
import { noteHref } from '../place.ts';

export interface Citation {
  /** Null for a message. */
  note: string | null;
  quote: string;
  conversation?: string;
}

/** A quote is a slice of Markdown, so it can begin or end inside a link. */
export const withoutMarkup = (quote: string) =>
  plainText(quote.replace(/!\[\[/g, '[['))
    .replace(/\[\[(?:[^\]|]*[|/])?|^[^[\]]*\||\]\]|\]\([^)]*\)?|\*\*/g, '')
    .replace(/^[\s>]*(?:[-*+] (?:\[.\] )?|#+ )?/gm, '');

/** Opens the note at the quote. */
export function Source({ of: { note, quote, conversation } }: { of: Citation }) {
  return note === null ? <span>{conversation}</span> : <a href={noteHref(note, { quote })}>{note}</a>;
}

interface Props {
  of: Citation;
  /** It no longer holds. */
  ended?: boolean;
  /** False where there are no notes to open. */
  linked?: boolean;
  /** Follows the source. */
  children?: ComponentChildren;
}

export function Quote({ of, ended, linked = true, children }: Props) {
  const text = withoutMarkup(of.quote);
  return (
    <figure class="quote">
      {text && <blockquote>{ended ? <del>{text}</del> : text}</blockquote>}
      <figcaption>
        {linked ? <Source of={of} /> : of.note}
        {children}
      </figcaption>
    </figure>
  );
}
