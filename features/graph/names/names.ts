import { fold } from '../../../platform/text/fold.ts';
import { type ExtractedEntity, entityKey, type FoundBy, GENERIC_KIND } from '../extraction/extraction.ts';
import { borrowedIn, capitalisedIn } from './capitalised.ts';
import { calledIn, chineseNamesIn } from './chinese.ts';
import { chineseWords } from './chinese-words.ts';
import { isEnglishWord, isOtherLanguage } from './english-words.ts';
import { isEntityName } from './entity-names.ts';
import { kindOf } from './kinds.ts';
import { blank, emphasisedIn, isTerm, linkTextsIn, seenText, workTitlesIn } from './marked.ts';
import { mentionFinder, type Span } from './mentions.ts';
import { keyPhrasesIn } from './phrases.ts';
import { quoter } from './quotes.ts';

export interface Mention extends Span, ExtractedEntity {
  /** It may be a common word, and is no entity unless the model confirms a relation of it. */
  doubtful: boolean;
}

const CODE = /`[^`\n]+`/g;
/** Headings, table heads and the titles of pages on the web, whose words may all have capitals. */
const TITLE_CASE = /^#{1,6} .*|^\|.*\n(?=\|[ :]*-)|\[[^[\]\n]{30,}\](?=\()/gm;

/** Where a chunk of Markdown names something, in order. Of two names that overlap, the surer way of finding wins. */
export function mentionsIn(chunk: string): Mention[] {
  const seen = seenText(chunk).replace(CODE, blank);
  const textOf = ({ start, end }: Span) => chunk.slice(start, end).replace(/\s+/g, ' ');
  const quoteAround = quoter(chunk);
  const taken = new Uint8Array(chunk.length);
  const mentions: Mention[] = [];

  function add(foundBy: FoundBy, spans: Span[], doubtful = false) {
    for (const { start, end } of spans) {
      const label = textOf({ start, end });
      if (taken.subarray(start, end).includes(1) || seen.slice(start, end).includes('\0')) continue;
      const quote = isEntityName(label) && quoteAround({ start, end });
      if (!quote) continue;
      taken.fill(1, start, end);
      mentions.push({
        start,
        end,
        key: entityKey(label),
        label,
        kind: foundBy === 'name' ? kindOf(label) : GENERIC_KIND,
        quote,
        foundBy,
        doubtful,
      });
    }
  }

  add('link', linkTextsIn(chunk));
  add('emphasis', [...emphasisedIn(seen), ...workTitlesIn(seen)]);
  if (!isOtherLanguage(seen)) {
    const words = /\p{sc=Han}/u.test(seen) ? chineseWords(seen) : [];
    const titles = [...seen.matchAll(TITLE_CASE)].map(({ 0: title, index }) => [index, index + title.length] as const);
    const capitalised = capitalisedIn(seen).filter((span) => {
      const isInTitle = titles.some(([start, end]) => start <= span.start && span.start < end);
      return !isInTitle || !textOf(span).split(' ').some(isEnglishWord);
    });
    const sure = capitalised.filter(({ doubtful }) => !doubtful);
    add('name', [...sure, ...calledIn(seen), ...chineseNamesIn(words), ...(words.length > 0 ? borrowedIn(seen) : [])]);
    add('phrase', keyPhrasesIn(seen, words));

    const find = mentions.length > 0 ? mentionFinder(seen) : () => [];
    for (const { label, foundBy } of firstOfEach(mentions).sort((a, b) => b.label.length - a.label.length)) {
      // "Go" is not named wherever somebody goes.
      const isSpelledSo = (span: Span) =>
        foundBy !== 'name' || textOf(span) === label || !label.split(' ').every(isEnglishWord);
      add(foundBy, find(label).filter(isSpelledSo));
    }
    add('model', capitalised, true);
  }
  return mentions.sort((a, b) => a.start - b.start);
}

function firstOfEach(mentions: Mention[]): Mention[] {
  const keys = new Set<string>();
  return mentions.filter(({ key }) => !keys.has(key) && keys.add(key));
}

export const entityOf = ({ key, label, kind, quote, foundBy }: ExtractedEntity) => ({
  key,
  label,
  kind,
  quote,
  foundBy,
});

/** The entities that need no model, each with its first mention. */
export function namesAmong(mentions: Mention[]): ExtractedEntity[] {
  return firstOfEach(mentions.filter(({ doubtful }) => !doubtful)).map(entityOf);
}

/** A note's title or alias as an entity, if it is a term and the chunk mentions it. */
export function ownNameIn(chunk: string, name: string, foundBy: FoundBy): ExtractedEntity | undefined {
  if (!isTerm(name) || !isEntityName(name) || !fold(chunk).includes(fold(name))) return undefined;
  const [span] = mentionFinder(seenText(chunk))(name);
  const quote = span && quoter(chunk)(span);
  if (!quote) return undefined;
  const label = chunk.slice(span.start, span.end).replace(/\s+/g, ' ');
  return { key: entityKey(label), label, kind: GENERIC_KIND, quote, foundBy };
}
