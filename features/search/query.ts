import { isStopWord } from '../../platform/text/stop-words.ts';
import { contentWords, wordsOf } from '../../platform/text/words.ts';
import { dayAt } from '../../platform/time/periods.ts';
import { type NamedPeriod, readPeriod } from './query-period.ts';

/** What a search box or a question asks for. */
export interface ParsedQuery {
  /** Without filters, exclusions and quotation marks. The words of the phrases and of the period stay. */
  text: string;
  /** The text without the words of the period. It is empty where the question is only a time. */
  topic: string;
  /** A note must hold each, word for word. */
  phrases: string[];
  /** A note must hold none of these words or phrases. */
  exclusions: string[];
  tags: string[];
  excludedTags: string[];
  /** A note's key must hold one of them. */
  paths: string[];
  excludedPaths: string[];
  period: NamedPeriod | undefined;
  /** The last word, if it may be unfinished: nothing follows it, and it is no operator's or period's. */
  lastWord: string | undefined;
}

/** A quotation mark after a digit is an inch, and a dash before a digit, a dash or one letter is a sign or an option. */
const OPERATOR =
  /(?:(?<!\S)(?<minus>-)?(?:(?<field>tag|path):)?|(?<![a-z\d]))["“](?<quoted>[^"“”]*)["”]|(?<!\S)(?<not>-)?(?<name>tag|path):(?<value>[^\s"“]\S*)|(?<!\S)-(?<word>(?![a-z](?!\S))\p{L}\S*)/giu;
/** Ways to ask what a time held, which name nothing in it. */
const ASKING =
  /\b(?:happen(?:ed)?|going on|went on|up to|done|doing|work(?:ed|ing)? on|writ(?:e|ten)|wrote|saved?|show|list|notes?|memories|s)\b|[做干幹写寫记記]了?过?些?(?:什么|什麼|啥)|发生|發生|哪些|记录|筆記/giu;

const oneLine = (text: string) => text.replace(/\s+/g, ' ').trim();

/** It is asynchronous only because the date parser is loaded on first use. */
export async function parseQuery(query: string, { now, zone }: { now: Date; zone: string }): Promise<ParsedQuery> {
  const lists: Omit<ParsedQuery, 'text' | 'topic' | 'period' | 'lastWord'> = {
    ...{ phrases: [], exclusions: [], tags: [], excludedTags: [], paths: [], excludedPaths: [] },
  };
  const given = query.normalize('NFC').replaceAll('\0', ' ');
  // `free` is as long as `text`, with the phrases blanked: a quoted "Yesterday" is no date.
  let [text, free, end] = ['', '', 0];
  for (const { 0: written, index, groups = {} } of given.matchAll(OPERATOR)) {
    const field = (groups.field ?? groups.name)?.toLowerCase();
    const excluded = Boolean(groups.minus ?? groups.not ?? groups.word);
    const value = oneLine(groups.quoted ?? groups.value ?? groups.word ?? '');
    let list = excluded ? lists.exclusions : lists.phrases;
    if (field === 'tag') list = excluded ? lists.excludedTags : lists.tags;
    if (field === 'path') list = excluded ? lists.excludedPaths : lists.paths;
    if (/[\p{L}\p{N}]/u.test(value) || (field && value)) list.push(field === 'tag' ? value.replace(/^#/, '') : value);
    const kept = list === lists.phrases ? value : '';
    text += given.slice(end, index) + kept;
    free += given.slice(end, index) + '"'.repeat(kept.length);
    end = index + written.length;
  }
  text += given.slice(end);
  free += given.slice(end);

  const read = await readPeriod(free, dayAt(now, zone));
  const rest = read ? `${text.slice(0, read.start)} ${text.slice(read.end)}` : text;
  const onlyTime = read && lists.phrases.length === 0 && contentWords(rest.replace(ASKING, ',')).length === 0;
  const open = end < given.length && read?.end !== text.length;
  const lastWord = open ? /(?<![\p{L}\p{N}\p{M}])[\p{L}\p{N}\p{M}]+$/u.exec(free)?.[0] : undefined;
  return { text: oneLine(text), topic: onlyTime ? '' : oneLine(rest), ...lists, period: read?.period, lastWord };
}

const QUESTION = /[?？؟]|^(?:wh(?:at|en|ere|ich|om?|ose|y)|how)\b.* |什么|什麼|哪|谁|誰|吗|嗎|怎|多少|如何|为何|為何/i;
const SENTENCE_WORDS = 5;

/** Whether it asks or tells something, as against a few words to look up. */
export function isQuestion(text: string): boolean {
  const words = wordsOf(text);
  return words.length > 1 && (QUESTION.test(text) || (words.length >= SENTENCE_WORDS && words.some(isStopWord)));
}

/** How the query was read, for a person. Null where it was read as plain words. */
export function describeQuery(query: ParsedQuery): string | null {
  const { period, phrases, exclusions, tags, excludedTags, paths, excludedPaths } = query;
  const parts = [
    ...(period ? [`“${period.said}” as ${period.name}`] : []),
    ...phrases.map((phrase) => `the phrase “${phrase}”`),
    ...exclusions.map((words) => `without “${words}”`),
    ...tags.map((tag) => `tagged ${tag}`),
    ...excludedTags.map((tag) => `not tagged ${tag}`),
    ...(paths.length > 0 ? [`in ${paths.join(' or ')}`] : []),
    ...excludedPaths.map((path) => `not in ${path}`),
  ];
  return parts.join(', ') || null;
}
