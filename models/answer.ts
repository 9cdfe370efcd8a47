import { createHash } from 'node:crypto';
import { z } from 'zod';
import { BadAnswer } from './errors.ts';
import type { Prompt } from './prompt.ts';

/** Turns the model's text into a result, or throws `BadAnswer`. Parsers' messages quote their input, so none is kept. */
export function readAnswer<Input, Answer, Result>(
  prompt: Prompt<Input, Answer, Result>,
  text: string,
  input: Input,
): Result {
  const answer = prompt.schema.safeParse(parseJson(text));
  if (!answer.success) {
    throw new BadAnswer(
      'malformed',
      `The model's answer does not have the shape that the ${prompt.name} prompt asks for.`,
    );
  }
  return prompt.read(answer.data, input);
}

/** All that a call takes from its prompt. */
export function questionOf<Input, Answer, Result>(prompt: Prompt<Input, Answer, Result>, input: Input) {
  const { maxAnswerTokens: maxTokens } = prompt;
  return { system: withShape(prompt), prompt: prompt.render(input), format: answerFormat(prompt, input), maxTokens };
}

interface JsonSchema {
  type?: string;
  properties?: Record<string, JsonSchema>;
  items?: JsonSchema;
}

/** Its values are blank, since small models copy examples, and no list is empty, since they would leave it so. */
function blankOf({ type, properties, items }: JsonSchema): unknown {
  if (properties) return Object.fromEntries(Object.entries(properties).map(([key, part]) => [key, blankOf(part)]));
  if (items) return [blankOf(items)];
  return type === 'boolean' ? false : type === 'integer' || type === 'number' ? 1 : '';
}

/** Some runners, such as MLX, ignore `format`. So instructions that do not show every key end with the answer's shape. */
function withShape<Input, Answer, Result>(prompt: Prompt<Input, Answer, Result>): string {
  const { system } = prompt;
  const shape = JSON.stringify(blankOf(answerFormat(prompt)));
  const isShown = shape.match(/"\w+":/g)?.every((key) => system.includes(key));
  return isShown ? system : `${system}\nThe JSON has this shape:\n${shape}`;
}

/** The prompt's schema as JSON Schema, from which the server builds a grammar. */
export function answerFormat<Input, Answer, Result>(
  prompt: Prompt<Input, Answer, Result>,
  input = prompt.sample,
): object {
  const { $schema: _dialect, ...format } = z.toJSONSchema(prompt.schemaFor?.(input) ?? prompt.schema, {
    override({ jsonSchema }) {
      delete jsonSchema.default;
      // Zod spells out an integer's safe range, which would only bloat the grammar.
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return format;
}

/** Changes when the question does, so that results of an older question are not taken for current. */
export function promptVersion<Input, Answer, Result>(prompt: Prompt<Input, Answer, Result>): string {
  const question = JSON.stringify([prompt.system, answerFormat(prompt), prompt.render(prompt.sample)]);
  return createHash('sha256').update(question).digest('hex').slice(0, 12);
}

function parseJson(text: string): unknown {
  // A model that is not held to the grammar tends to fence its JSON.
  const trimmed = text.trim();
  const json = /^```(?:json)?(.*)```$/s.exec(trimmed)?.[1] ?? trimmed;
  try {
    return JSON.parse(json);
  } catch {
    throw new BadAnswer('malformed', "The model's answer is not JSON.");
  }
}
