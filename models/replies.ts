import { byteLength, clip } from '../platform/markdown/limits.ts';
import { unitVector } from './embedding.ts';
import { BadAnswer } from './errors.ts';
import type { GenerateRequest, Generation, Usage } from './server.ts';

const SHORTEST_CUT_BYTES = 100;

interface Reply extends Usage {
  /** The model itself ended its answer. */
  finished: boolean;
  text: string;
  thoughts: string;
}

/** The rules for an answer, in whichever protocol it came. */
export function generationOf({ model, maxTokens }: GenerateRequest, reply: Reply): Generation {
  const { finished, text, thoughts, ...usage } = reply;
  if (!finished) throw new BadAnswer('cut_short', `${model} did not finish its answer within ${maxTokens} tokens.`);
  const [inline = '', inlineThoughts = ''] = /^\s*<think>(.*?)<\/think>\s*/s.exec(text) ?? [];
  return { ...usage, text: text.slice(inline.length), thought: /\S/.test(thoughts + inlineThoughts) };
}

interface Embedded {
  vectors: number[][];
  promptTokens: number;
}
type Embed = (texts: string[]) => Promise<Embedded>;

/** A model with a short context reads a text's start, which is better than no vector. One long text fails its batch. */
async function embedWhatFits(texts: string[], embed: Embed): Promise<Embedded> {
  try {
    return await embed(texts);
  } catch (error) {
    const bytes = byteLength(texts.join(''));
    if (!(error instanceof BadAnswer) || error.code !== 'too_long' || bytes <= SHORTEST_CUT_BYTES) throw error;
    const parts = [];
    for (const text of texts) {
      parts.push(await embedWhatFits([texts.length > 1 ? text : clip(text, Math.floor(0.7 * bytes))], embed));
    }
    return {
      vectors: parts.flatMap(({ vectors }) => vectors),
      promptTokens: parts.reduce((total, { promptTokens }) => total + promptTokens, 0),
    };
  }
}

export async function checkedVectors(model: string, texts: string[], embed: Embed): Promise<Usage & Embedded> {
  const answer = await embedWhatFits(texts, embed);
  const vectors = answer.vectors.map(unitVector).filter((vector) => vector !== undefined);
  const whole = answer.vectors.length === texts.length && vectors.length === texts.length;
  if (!whole || vectors.some(({ length }) => length !== vectors[0]?.length)) {
    throw new BadAnswer('malformed', `${model} did not give one usable vector for each text.`);
  }
  return { vectors, promptTokens: answer.promptTokens, answerTokens: 0 };
}
