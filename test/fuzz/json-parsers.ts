import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { expect } from 'vitest';
import { namesPrompt, relationsPrompt } from '../../features/graph/extraction/prompt.ts';
import { groundFragment } from '../../features/graph/graphify/fragments.ts';
import { graphifyPrompt } from '../../features/graph/graphify/prompt.ts';
import { batchesOf } from '../../features/plugins/protocol.ts';
import { readExport } from '../../features/transfer/export-file.ts';
import { answerFormat, readAnswer } from '../../models/answer.ts';
import { BadAnswer } from '../../models/errors.ts';
import { CATALOGUE } from '../../workers/features.ts';
import { expectStorable, HOLE, type Parser, pieces, unlessRefused } from './parser.ts';
import { MARKDOWN } from './text-parsers.ts';

const JSON_PIECES = '{ } [ ] " : , null 1e999 -1 \\u0000 \\ud800 \\n \\" "__proto__": {}';

function inParts(text: string, size: number): Buffer[] {
  const bytes = Buffer.from(text);
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
}

async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

/** It reads bytes, and makes the same of them however they arrive. */
function streaming(read, isRefusal?): Pick<Parser, 'read' | 'check'> {
  const inPartsOf = (size) => unlessRefused((text) => read(inParts(text, size)), isRefusal);
  return { read: inPartsOf(65_536), check: async (result, text) => expect(await inPartsOf(7)(text)).toEqual(result) };
}

const HEADER = '{"format":"nightloom-export","version":1,"exported_at":"§","migrations":["§"],"sequences":{}}';
const TABLE = `${HEADER}\n{"table":"users§","columns":["id"]}\n["mei§"]\n§`;
const CHECKSUM = createHash('sha256').update(TABLE.replaceAll(HOLE, '')).digest('hex');

/** An answer of the right shape, with holes in its texts. */
function answerFrame(schema, text) {
  if (schema.enum) return schema.enum[0];
  if (schema.type === 'array') return [answerFrame(schema.items, text)];
  if (schema.type !== 'object') return schema.type === 'string' ? text : 1;
  return Object.fromEntries(Object.entries(schema.properties).map(([name, each]) => [name, answerFrame(each, text)]));
}

const PROMPTS = new Set([
  namesPrompt,
  relationsPrompt,
  // Its answer goes back to graphify as it is, and only this is stored.
  { ...graphifyPrompt, read: groundFragment },
  ...CATALOGUE.flatMap(({ steps }) => steps.flatMap((step) => step.prompts ?? [])),
]);

function answersTo(prompt): Parser {
  const words = prompt.render(prompt.sample).match(/\p{L}{4,}/gu);
  const frameOf = (text) => JSON.stringify(answerFrame(answerFormat(prompt), text));
  return {
    frames: [frameOf(HOLE), frameOf(`${words.slice(1, 3).join(' ')}${HOLE}`), `\`\`\`json\n§${frameOf('a')}§\`\`\``],
    pieces: pieces(`${JSON_PIECES} \`\`\` . 。 ( ) * # <`, ...words.slice(0, 12).map((word) => `${word} `)),
    read: unlessRefused(
      (text) => readAnswer(prompt, text, prompt.sample),
      (error) => error instanceof BadAnswer,
    ),
    check: expectStorable,
  };
}

/** A prompt whose input is a note's text, answered with the start of that text. */
function notesIn(prompt): Parser {
  return {
    frames: ['§', 'Django§ uses §Python.'],
    pieces: MARKDOWN.filter((piece) => !/[\0\p{Surrogate}]/u.test(piece)),
    read: unlessRefused(
      (given) => {
        const text = Buffer.from(given.replaceAll('\0', '').slice(0, 5000)).toString();
        const answer = answerFrame(answerFormat(prompt), prompt.render(text).slice(7, 13));
        return readAnswer(prompt, JSON.stringify(answer), text);
      },
      (error) => error instanceof BadAnswer,
    ),
    check: expectStorable,
  };
}

export const JSON_PARSERS: Record<string, Parser> = {
  'plugin output': {
    frames: [
      '§',
      '{"op":"put","key":"a§","body":"§","tags":["§"],"created_at":"2026-03-02T09:00:00§Z"}\n{"op":"cursor","cursor":"§"}\n',
      '{"op":"put","key":"a","body":""}\n§{"op":"delete","key":"a§"}\n{"op":"warning","message":"§"}',
    ],
    pieces: pieces(JSON_PIECES, '{"op":"delete","key":"b"}\n'),
    ...streaming(
      (parts) => all(batchesOf(parts)),
      (error) => /^plugin_/.test(error.code),
    ),
  },
  'export files': {
    frames: ['§', `${TABLE}{"sha256":"${CHECKSUM}"}\n§`],
    pieces: pieces(`${JSON_PIECES} \x1f`, '["tom"]\n', '{"table":"notes","columns":["id"]}\n'),
    ...streaming(async (parts) => all((await readExport(Readable.from(parts))).pages)),
  },
  ...Object.fromEntries([...PROMPTS].map((prompt) => [`answers to ${prompt.name}`, answersTo(prompt)])),
  ...Object.fromEntries(
    [...PROMPTS]
      .filter(({ sample }) => typeof sample === 'string')
      .map((prompt) => [`notes in ${prompt.name}`, notesIn(prompt)]),
  ),
};
