import type { z } from 'zod';
import type { Services } from '../activities/services.ts';

export interface ToolContext {
  services: Services;
  /** Whom the connection acts for. The user exists, and no argument may name another. */
  user: string;
  /** Aborts when the caller has left. */
  signal: AbortSignal;
}

/** As a route does, a tool only names its shapes and calls an operation. A `Problem` that it throws is shown as it is. */
export interface Tool<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject> {
  /** In snake_case, verb first. */
  name: string;
  /** For a model: what it does, when to choose it, and what comes back. */
  description: string;
  /** A client may ask its user before it calls a tool that `adds`, or one that `changes` or removes what is there. */
  effect: 'reads' | 'adds' | 'changes';
  /** A second call with the same arguments does nothing more. One that `reads` always is. */
  repeatable?: boolean;
  /** Strict, so that a misspelt argument is refused. Give each field a `describe`. */
  input: Input;
  /** A route's schema will do: dates go out as ISO 8601, and fields that it does not name are dropped. It is not listed. */
  output: Output;
  run(input: z.output<Input>, context: ToolContext): Promise<z.output<Output>>;
}

export function defineTool<Input extends z.ZodObject, Output extends z.ZodObject>(tool: Tool<Input, Output>): Tool {
  return tool;
}
