import type { z } from 'zod';

/** The one context size of every call: changing it between calls would reload the model. */
export const CONTEXT_TOKENS = 8192;

/** A question for the model, with all that is needed to distrust its answer. */
export interface Prompt<Input, Answer, Result> {
  name: string;
  /** The instructions. They are the same in every call, so the server evaluates them once. */
  system: string;
  /** Holds one user's text only. */
  render(input: Input): string;
  /** Sent as the answer's format, and checked again on the way back. */
  schema: z.ZodType<Answer>;
  /** Sent in place of `schema`, where the input allows tighter limits. It has the same shape. */
  schemaFor?(input: Input): z.ZodType;
  maxAnswerTokens: number;
  /** It is asked too often to wait for a model that cannot stop thinking. */
  refusesReasoning?: boolean;
  /** Checks the answer against the source text. Throws `BadAnswer` when it is no answer. */
  read(answer: Answer, input: Input): Result;
  /** An easy input that holds nobody's text. A model that fails on it fails on everything. */
  sample: Input;
}

/** Keeps a user's text from opening or ending the prompt's elements of these names. Its length stays the same. */
export function defuseTags(text: string, ...names: string[]): string {
  return text.replace(new RegExp(`<(?=/?(?:${names.join('|')})\\b)`, 'gi'), ' ');
}

/** Puts each text in an element named by its key, in order. No text can open or end any of these elements. */
export function elements(texts: Record<string, string>): string {
  const names = Object.keys(texts);
  return Object.entries(texts)
    .map(([name, text]) => `<${name}>\n${defuseTags(text, ...names)}\n</${name}>`)
    .join('\n');
}
