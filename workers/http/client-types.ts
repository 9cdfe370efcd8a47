interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  items?: Schema;
  prefixItems?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
}

interface Payload {
  required?: boolean;
  content?: Record<string, { schema?: Schema }>;
}

interface Operation {
  summary?: string;
  parameters?: { in: string; name: string; required?: boolean; description?: string; schema: Schema }[];
  requestBody?: Payload;
  responses: Record<string, Payload>;
}

export interface OpenApi {
  paths: Record<string, Record<string, Operation>>;
  components?: { schemas?: Record<string, Schema> };
}

const METHODS = ['get', 'put', 'post', 'patch', 'delete'];
const PRIMITIVES: Record<string, string> = {
  string: 'string',
  integer: 'number',
  number: 'number',
  boolean: 'boolean',
};
const BYTES = 'Blob | ArrayBuffer | ArrayBufferView';
const SENT = { text: BYTES, bytes: BYTES };
const READ = { text: 'string', bytes: 'Blob' };

const quoted = JSON.stringify;
const block = (members: string[]) => `{\n${members.join('\n').replace(/^/gm, '  ')}\n}`;
const grouped = (type: string) => (/^\w+$/.test(type) ? type : `(${type})`);
const union = (types: string[]) => [...new Set(types)].join(' | ') || 'never';

function member(name: string, type: string, required = true, description = ''): string {
  const comment = description && `/** ${description.replaceAll('*/', '*\\/')} */\n`;
  return `${comment}${quoted(name)}${required ? `: ${type}` : `?: ${type} | undefined`};`;
}

function objectType({ properties = {}, required = [], additionalProperties: rest }: Schema): string {
  const members = Object.entries(properties).map(([name, schema]) =>
    member(name, typeOf(schema), required.includes(name), schema.description),
  );
  if (members.length > 0) return block(rest ? [...members, '[name: string]: unknown;'] : members);
  return `{ [name: string]: ${rest === false ? 'never' : typeOf(typeof rest === 'object' ? rest : {})} }`;
}

function typeOf(schema: Schema = {}): string {
  const { $ref, type, allOf, prefixItems } = schema;
  const choices = schema.anyOf ?? schema.oneOf;
  if ($ref) return `Schemas[${quoted($ref.split('/').at(-1))}]`;
  if ('const' in schema) return quoted(schema.const);
  if (schema.enum) return union(schema.enum.map((value) => quoted(value)));
  if (choices) return union(choices.map((choice) => typeOf(choice)));
  if (allOf) return allOf.map((part) => grouped(typeOf(part))).join(' & ');
  if (Array.isArray(type)) return union(type.map((each) => typeOf({ ...schema, type: each })));
  if (prefixItems) return `[${prefixItems.map((item) => typeOf(item)).join(', ')}]`;
  if (type === 'array') return `${grouped(typeOf(schema.items))}[]`;
  if (type === 'object') return objectType(schema);
  return type === 'null' ? type : (PRIMITIVES[type ?? ''] ?? 'unknown');
}

/** The client sends and reads JSON as values. It reads text as a string, and all else is bytes. */
function payloadTypes({ content = {} }: Payload, { text, bytes }: { text: string; bytes: string }): string[] {
  return Object.entries(content).map(([mediaType, { schema }]) => {
    if (schema?.format === 'binary') return bytes;
    if (/[/+]json\b/.test(mediaType)) return typeOf(schema);
    return /^text\/|\+xml\b/.test(mediaType) ? text : bytes;
  });
}

function inputType({ parameters = [], requestBody }: Operation): string {
  const members = Object.entries({ params: 'path', query: 'query' }).flatMap(([name, place]) => {
    const here = parameters.filter((parameter) => parameter.in === place);
    const fields = here.map(({ name, schema, required = false, description }) =>
      member(name, typeOf(schema), required, description),
    );
    const needed = here.some(({ required }) => required);
    return here.length > 0 ? member(name, block(fields), needed) : [];
  });
  const body = requestBody ? union(payloadTypes(requestBody, SENT)) : 'never';
  return block([...members, member('body', body, !/(^|\| )(null|never)$/.test(body))]);
}

function answerType({ responses }: Operation): string {
  const types = Object.entries(responses)
    .filter(([status]) => status.startsWith('2'))
    .flatMap(([status, payload]) => (status === '204' || !payload.content ? 'undefined' : payloadTypes(payload, READ)));
  return types.length > 0 ? union(types) : 'unknown';
}

/** The declarations that give the client its types. The usual generators need a compiler API that TypeScript 7 lacks. */
export function clientTypes({ paths, components }: OpenApi): string {
  const routes = METHODS.map((method) => {
    const members = Object.entries(paths).flatMap(([path, { [method]: operation }]) => {
      if (!operation) return [];
      const parts = [member('input', inputType(operation)), member('answer', answerType(operation))];
      return member(path, block(parts), true, operation.summary);
    });
    return member(method, block(members));
  });
  const schemas = Object.entries(components?.schemas ?? {}).map(([name, schema]) => member(name, typeOf(schema)));
  return `export interface Routes ${block(routes)}\n\nexport interface Schemas ${block(schemas)}\n`;
}
