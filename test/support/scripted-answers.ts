import { isEntityName } from '../../features/graph/names/entity-names.ts';
import { dedupeAnswer } from './scripted-answers-dedupe.ts';
import { digestAnswer } from './scripted-answers-digests.ts';

/** The scripted Ollama's default answers, by the first property of the `format` that has one. Add a row for a new prompt. */
export const DEFAULT_ANSWERS: Record<string, (text: string) => object> = {
  names: (text) => ({ names: graphAnswer(text).entities.map(({ name }) => name) }),
  nodes: graphifyAnswer,
  keywords: tagsAnswer,
  points: digestAnswer,
  title: titleAnswer,
  meaning: dedupeAnswer,
  genre: verdictAnswer,
  answer: (prompt) => ({ answer: /<quotes>\n(.*)/.exec(prompt)?.[1] ?? '' }),
  later: () => ({ later: 'update' }),
  translations: (prompt) => ({ translations: sentencesToTranslate(prompt).map((translation) => ({ translation })) }),
};

export function defaultAnswer(format: unknown, prompt: string): object | undefined {
  const properties = Object.keys((format as { properties?: object } | undefined)?.properties ?? {});
  if (properties.includes('pairs')) return pairsAnswer(format, () => true);
  const answer = properties.map((property) => DEFAULT_ANSWERS[property]).find(Boolean);
  return answer?.(noteText(prompt));
}

/** The note inside a prompt, without the words around it. */
export function noteText(prompt: string): string {
  return /<note>\n?(.*)<\/note>/s.exec(prompt)?.[1] ?? prompt;
}

/** Confirms the graph's claims about the pairs for which `holds`, and denies the rest. */
export function pairsAnswer(format: any, holds: (pair: string) => boolean) {
  const asked: [string, { enum: string[] }][] = Object.entries(format.properties.pairs.properties);
  return { pairs: Object.fromEntries(asked.map(([pair, choices]) => [pair, choices.enum.at(holds(pair) ? 0 : -1)])) };
}

/** It knows no second language, so its default is to give them back as they are. */
export function sentencesToTranslate(prompt: string): string[] {
  return [...prompt.matchAll(/<sentence(?: into="[^"]*")?>(.*)<\/sentence>/g)].map(([, text = '']) => text);
}

/** A question of why or how is worth a post. */
function verdictAnswer(prompt: string) {
  const question = /<question>\n(.*)/.exec(prompt)?.[1] ?? '';
  return { genre: /^(why|how)\b|为什么|如何/i.test(question) ? 'explanation' : 'quick fact', reason: question };
}

const OPENERS = new Set(
  `A About After All Also An And Any As At Because Before But By Each Every For From He Her Here His How However I If In
  It Its Many Most My No Not Now Of On Once One Only Or Our See She So Some That The Their Then There These They This
  Those To Today Use We What When Where Which While Who Why With Yes You Your`.split(/\s+/),
);

const VERBS: Record<string, string> = {
  uses: 'uses',
  'depends on': 'depends_on',
  'is part of': 'part_of',
  'is a': 'is_a',
  'is an': 'is_a',
  causes: 'causes',
  contradicts: 'contradicts',
  'was created by': 'created_by',
  'is in': 'located_in',
  使用: 'uses',
  依赖: 'depends_on',
  依赖于: 'depends_on',
  属于: 'part_of',
  是: 'is_a',
  导致: 'causes',
  位于: 'located_in',
};

const NAME = /「([^「」\n]+)」|(?<![\p{sc=Latin}\d])\p{Lu}[\p{sc=Latin}\d]+/gu;

/** Capitalised words and 「quoted」 names, related where only a known verb stands between two of them. */
function graphAnswer(text: string) {
  const mentions = [...text.matchAll(NAME)]
    .map((match) => ({ name: match[1] ?? match[0], start: match.index, end: match.index + match[0].length }))
    .filter(({ name }) => !OPENERS.has(name));
  const relations = mentions.flatMap((source, index) => {
    const target = mentions[index + 1];
    const between = target ? text.slice(source.end, target.start).replace(/^ | $/g, '') : '';
    return target && Object.hasOwn(VERBS, between)
      ? [{ source: source.name, relation: VERBS[between], target: target.name }]
      : [];
  });
  const names = new Set(mentions.map(({ name }) => name));
  return { entities: [...names].map((name) => ({ name, kind: 'concept' })), relations };
}

/** The same names and relations in graphify's terms, with ids that every document shares. */
function graphifyAnswer(message: string) {
  const { entities, relations } = graphAnswer(message.replace(/(?<=<\/untrusted_source>)[^<]*$/, ''));
  return {
    nodes: entities.map(({ name }) => ({ id: name.toLowerCase(), label: name })),
    edges: relations.map(({ source, target }) => ({
      source: source.toLowerCase(),
      target: target.toLowerCase(),
      relation: 'references',
    })),
  };
}

const segmenter = new Intl.Segmenter('zh', { granularity: 'word' });

/** The note's two most frequent words, the earlier one first in a tie. Very short words come last. */
function tagsAnswer(text: string) {
  const counts = new Map<string, number>();
  for (const { segment } of segmenter.segment(text.toLowerCase())) {
    if (!/^[\p{L}\p{N}\p{M}]{1,30}$/u.test(segment) || !isEntityName(segment)) continue;
    counts.set(segment, (counts.get(segment) ?? 0) + (Buffer.byteLength(segment) > 3 ? 1 : 0));
  }
  const ranked = [...counts].sort(([, a], [, b]) => b - a);
  return { keywords: ranked.slice(0, 2).map(([word]) => word) };
}

/** The first five words, or twelve ideographs, of the note's first clause that says something. */
function titleAnswer(text: string) {
  const clauses = text.match(/[\p{L}\p{N}][\p{L}\p{N}\p{M} '’-]*/gu) ?? [];
  const starts = clauses.map((clause) =>
    clause
      .trim()
      .split(/ +/, 5)
      .join(' ')
      .replace(/(?<=^.{11,}\p{sc=Han}).*/u, ''),
  );
  return { title: starts.find(isEntityName) ?? '' };
}
