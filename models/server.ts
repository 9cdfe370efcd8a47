import type { ModelUnavailable } from './errors.ts';

export interface GenerateRequest {
  model: string;
  /** It comes first and is the same in every call of a prompt, so the server keeps it in its cache. */
  system: string;
  prompt: string;
  /** A JSON Schema. */
  format: object;
  maxTokens: number;
  temperature: number;
  /** Thinking is always turned off. */
  think?: never;
}

export type Purpose = 'completion' | 'embedding';

export interface Usage {
  promptTokens: number;
  answerTokens: number;
}

export interface Generation extends Usage {
  text: string;
  /** The model thought though it was told not to. */
  thought: boolean;
}

/** No call has a time limit of its own. An aborted signal ends the request, and its reason is thrown. */
export interface ModelServer {
  url: string;
  /** What a message calls it, at the start of a sentence. */
  title: string;
  /** The names of the models that it has. Throws `ModelUnavailable`. */
  models(signal: AbortSignal): Promise<string[]>;
  /** Why a server that lists these models cannot serve this one, if it cannot. */
  lacks(model: string, listed: string[]): ModelUnavailable | undefined;
  /** Which of these to chat with, where the settings name none. */
  defaultModel(listed: string[]): string | undefined;
  /** Throws `ModelUnavailable` unless the model is there, local and fit for the purpose. Call it before sending a note. */
  inspect(model: string, signal: AbortSignal, purpose?: Purpose): Promise<{ reasoning: boolean }>;
  /** Throws `ModelUnavailable` or `BadAnswer`. */
  generate(request: GenerateRequest, signal: AbortSignal): Promise<Generation>;
  /** A unit vector for each text. Throws `ModelUnavailable` or `BadAnswer`. */
  embed(model: string, texts: string[], signal: AbortSignal): Promise<Usage & { vectors: number[][] }>;
}
