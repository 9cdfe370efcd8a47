import { z } from 'zod';

type Schema = z.core.JSONSchema.JSONSchema;

/**
 * One keyword that a client's model provider does not take makes it refuse every request: OpenAI and Vertex a pattern
 * with `\p{…}`, llama.cpp a large `maxLength` or `maxItems`, Gemini most of the rest. So only these are published.
 * The tool's own shape still enforces every limit and refuses unknown arguments, and says which.
 */
const PORTABLE = ['type', 'description', 'enum', 'default', 'minimum', 'maximum', 'required'];

const isTime = ({ format }: Schema) => format === 'date' || format === 'date-time';

/** An argument has one type. One that may be null can be left out instead. */
function portable({ anyOf = [], ...own }: Schema): Schema {
  const choices = anyOf.filter(({ type }) => type !== 'null');
  const schema: Schema = { ...(choices.length > 1 ? { type: choices[0]?.type } : choices[0]), ...own } as Schema;
  const { type, properties, items, exclusiveMinimum, description = '' } = schema;
  const types = new Set([type, ...choices.map((choice) => choice.type)].flat().filter((each) => each !== 'null'));
  if (types.size !== 1 || types.has(undefined)) throw new Error("A tool's argument must have exactly one type.");
  return {
    ...Object.fromEntries(Object.entries(schema).filter(([keyword]) => PORTABLE.includes(keyword))),
    type: [...types][0],
    ...(type === 'integer' && typeof exclusiveMinimum === 'number' && { minimum: exclusiveMinimum + 1 }),
    ...([schema, ...choices].some(isTime) && { description: `${description} ISO 8601.`.trim() }),
    ...(items && { items: portable(items as Schema) }),
    ...(properties && {
      properties: Object.fromEntries(
        Object.entries(properties).map(([name, each]) => [name, portable(each as Schema)]),
      ),
    }),
  } as Schema;
}

/** A model pays for every character of a schema, so what tells it nothing is left out. */
export function jsonSchemaOf(shape: z.ZodObject) {
  const schema = z.toJSONSchema(shape, {
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      if (zodSchema._zod.def.type === 'date') Object.assign(jsonSchema, { type: 'string', format: 'date-time' });
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return portable(schema) as { type: 'object' };
}
