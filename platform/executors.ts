import { z } from 'zod';
import { HOUR, parseDuration } from '../workflows/rules/duration.ts';

export const LONGEST_LIMIT_MS = 2 * HOUR;
export const MOST_OUTPUT_BYTES = 1_000_000;

const argument = z.string().regex(/^[^\0]*$/, 'Expected no NUL character');
const COMMAND_RULE = 'Expected a list of the program and its arguments, such as ["claude", "-p"]';

const declaration = z
  .strictObject({
    command: z.tuple([argument.min(1, COMMAND_RULE)], argument, COMMAND_RULE),
    users: z.union([z.literal('*'), z.array(z.string())], 'Expected a list of user ids, or "*" for everybody'),
    jobs: z.array(z.string()).default(['scheduled-message']),
    description: z.string().default(''),
    cwd: argument.min(1).optional(),
    env: z.record(z.string().regex(/^\w+$/), argument).default({}),
    timeout: z
      .string()
      .transform((text) => parseDuration(text) ?? 0)
      .refine((ms) => ms > 0 && ms <= LONGEST_LIMIT_MS, 'Expected a duration such as 30s or 10m, up to 2h')
      .prefault('10m'),
    max_output_bytes: z.int().min(1).max(MOST_OUTPUT_BYTES).default(64_000),
    safe_to_repeat: z.boolean().default(false),
    show_errors: z.boolean().default(false),
  })
  .transform(({ command, timeout, max_output_bytes, safe_to_repeat, show_errors, ...rest }) => ({
    ...rest,
    argv: command as string[],
    limitMs: timeout,
    maxOutputBytes: max_output_bytes,
    safeToRepeat: safe_to_repeat,
    showsErrors: show_errors,
  }));

/** A command that the operator has named. docs/extending.md says what each field does. */
export type NamedExecutor = z.output<typeof declaration> & { name: string };

export const executorName = z
  .string()
  .regex(/^[a-z\d][\w-]{0,47}$/i, "An executor's name has up to 48 letters, digits, hyphens and underscores");

/** The text of `NIGHTLOOM_EXECUTORS`. JSON's own error is not shown, since it quotes the text. */
export const executorSettings = z
  .string()
  .transform((text, context): unknown => {
    try {
      return JSON.parse(text);
    } catch {
      context.addIssue('Expected JSON such as {"disk": {"command": ["df", "-h"], "users": ["mei"]}}');
      return z.NEVER;
    }
  })
  .pipe(z.record(executorName, declaration))
  .transform((named): NamedExecutor[] => Object.entries(named).map(([name, executor]) => ({ ...executor, name })));
