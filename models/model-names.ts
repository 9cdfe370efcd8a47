/** What a server knows of an installed model. It gives away a reasoning model that was copied to another name. */
export interface ModelDetails {
  family?: string | undefined;
  /** Other names for it: its parent, and the base name and fine-tune in its weights. */
  names?: readonly string[] | undefined;
}

/** Families that think whatever they are told. Hybrids such as qwen3.5 obey `think: false` and are not listed. */
const ALWAYS_THINKING = [
  'gpt-?oss',
  'r1',
  'qwq',
  'qvq',
  'magistral',
  'deepscaler',
  'deepcoder',
  'exaone-deep',
  'marco-o1',
  'minimax-m\\d',
  '(?:open|small)thinker\\d?',
  '(?<!non?-)think(?:ing)?',
  '(?<!non?-)reason(?:ing|er)',
];
const ALWAYS_THINKING_NAME = new RegExp(`(?:^|[^a-z0-9])(?:${ALWAYS_THINKING.join('|')})(?![a-z0-9])`);

/** Ollama forwards every request for such a name to its cloud, even a request for its details. */
export function isCloudModel(name: string): boolean {
  return /[:-]cloud$/.test(name.trim().toLowerCase());
}

/** Whether the model cannot stop thinking. The name alone decides while the server is away. */
export function isReasoningModel(name: string, details: ModelDetails = {}): boolean {
  return [name, details.family ?? '', ...(details.names ?? [])].some((known) =>
    ALWAYS_THINKING_NAME.test(withoutPublisher(known).replace(/[\s_]/g, '-')),
  );
}

export function sameModel(a: string, b: string): boolean {
  return fullName(a) === fullName(b);
}

export function fullName(name: string): string {
  const short = name
    .trim()
    .toLowerCase()
    .replace(/^(registry\.ollama\.ai\/)?(library\/)?/, '');
  return withoutPublisher(short).includes(':') ? short : `${short}:latest`;
}

function withoutPublisher(name: string): string {
  return name.slice(name.lastIndexOf('/') + 1).toLowerCase();
}
