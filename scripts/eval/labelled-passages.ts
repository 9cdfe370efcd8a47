import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { type Draw, drawn } from './sampling.ts';

export type Language = 'en' | 'zh';

export interface Passage {
  text: string;
  /** Each with every spelling by which its document mentions it. */
  entities: { names: string[]; type: string }[];
  /** By the entities' places, and Wikidata's property. Null where the set labels none. */
  relations: { head: number; tail: number; property: string }[] | null;
}

const OPENING_SENTENCES = 2;
const LONGEST_CHINESE_CHARS = 50;

const mention = z.object({ name: z.string(), type: z.string(), sent_id: z.int() });
const documents = z.array(
  z.object({
    sents: z.array(z.array(z.string())),
    vertexSet: z.array(z.array(mention).min(1)),
    labels: z.array(z.object({ h: z.int(), t: z.int(), r: z.string() })),
  }),
);

/** The set comes as tokens. */
function proseOf(tokens: string[]): string {
  return tokens
    .join(' ')
    .replace(/" (.*?) "/g, '"$1"')
    .replace(/ (?=[,.;:!?)\]%]|['’]s\b|n't\b)|(?<=[([$]) /g, '')
    .replace(/ - /g, '-')
    .replace(/\s+/g, ' ');
}

/** Dates and numbers are labelled too, but make no nodes of a graph: one that is published counts as wrong. */
function openingOf({ sents, vertexSet, labels }: z.infer<typeof documents>[number], sentences: number): Passage {
  const named = vertexSet.filter((mentions) =>
    mentions.some(({ sent_id, type }) => sent_id < sentences && type !== 'TIME' && type !== 'NUM'),
  );
  return {
    text: proseOf(sents.slice(0, sentences).flat()),
    entities: named.map((mentions) => ({ names: mentions.map(({ name }) => name), type: mentions[0].type })),
    relations: labels
      .map(({ h, t, r }) => ({ head: named.indexOf(vertexSet[h]), tail: named.indexOf(vertexSet[t]), property: r }))
      .filter(({ head, tail }) => head >= 0 && tail >= 0),
  };
}

function readDocuments(path: string, sentences = OPENING_SENTENCES): Passage[] {
  const text = readFileSync(path, 'utf8');
  try {
    return documents.parse(JSON.parse(text)).map((document) => openingOf(document, sentences));
  } catch {
    throw new Error(`${path} is not a JSON list of documents with sents, vertexSet and labels.`);
  }
}

export const readWholeDocuments = (path: string) => readDocuments(path, Infinity);

function readSentences(path: string): Passage[] {
  const blocks = readFileSync(path, 'utf8')
    .trim()
    .split(/\r?\n\r?\n/);
  return blocks.map((block, index) => {
    const text = /^# text = (.*)/m.exec(block)?.[1];
    if (!text) throw new Error(`Sentence ${index + 1} of ${path} has no line that begins "# text = ".`);
    const spans: { name: string; type: string }[] = [];
    for (const [, token, place, type] of block.matchAll(/^\d+\t([^\t]+)\t([BI])-(\w+)/gm)) {
      spans.push({ name: `${place === 'I' ? (spans.pop()?.name ?? '') : ''}${token}`, type });
    }
    const types = new Map(spans.map(({ name, type }) => [name, type]));
    return { text, entities: [...types].map(([name, type]) => ({ names: [name], type })), relations: null };
  });
}

export const PASSAGE_SETS = { en: 'Re-DocRED', zh: 'UNER Chinese' };

/** Short passages that name something, in the order of the draw. */
export function readPassages(folder: string, draw: Draw): Record<Language, Passage[]> {
  const usable = (passages: Passage[]) => drawn(passages, draw).filter(({ entities }) => entities.length > 0);
  const sentences = usable(readSentences(join(folder, 'uner-zh', 'zh-dev.iob2.txt')));
  return {
    en: usable(readDocuments(join(folder, 'redocred', 'dev_revised.json'))),
    zh: sentences.filter(({ text }) => text.length <= LONGEST_CHINESE_CHARS),
  };
}
