import type {
  FastifyBaseLogger,
  FastifyInstance,
  FastifyReply,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import type { Services } from '../activities/services.ts';
import { byteLength, MAX_NAME_BYTES } from '../platform/markdown/limits.ts';
import { MAX_KEY_BYTES } from '../platform/markdown/note-limits.ts';
import { tagKey } from '../platform/markdown/tags.ts';
import { DEFAULT_LIST_LIMIT, MAX_LIST_LIMIT } from '../platform/pagination.ts';
import { readDayOrTime } from '../platform/time/periods.ts';
import { userId } from '../platform/user-settings.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /**
     * `public` needs no token, and `operator` takes no user's token even where the path names a user. `token` takes
     * anyone's, and leaves it to the route to look at `tokenOwner`.
     */
    access?: 'public' | 'operator' | 'token';
  }
  interface FastifyRequest {
    /** The user whose token came with the request, if it was a user's. */
    tokenOwner: string | undefined;
  }
}

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

/**
 * A module of routes. Each needs the operator's token, or that user's own if its path has `:user`, unless it says
 * otherwise in `config.access`.
 */
export type Routes = (app: App, services: Services) => void;

export const USER = '/v1/users/:user';
export const JOB = '/v1/jobs/:job';

/** What Postgres can store as it is. */
export const storableText = z
  .string()
  .refine((text) => !text.includes('\0'), 'It holds a NUL character (U+0000), which cannot be stored')
  .refine((text) => !/\p{Cs}/u.test(text), 'It holds half of a surrogate pair, which is not Unicode text');

export const noteKey = storableText
  .refine((key) => key !== '' && Buffer.byteLength(key) <= MAX_KEY_BYTES, `A key has 1 to ${MAX_KEY_BYTES} bytes`)
  .describe("The note's key. In a path it is one URL-encoded segment.");

export const rowId = z.coerce.number().int().positive();
/** A boolean in a query string. */
export const flag = z.stringbool().default(false);

export const userParams = z.object({ user: userId });
export const noteParams = userParams.extend({ key: noteKey });
export const jobParams = z.object({ job: z.string() });

export const listQuery = z.object({
  limit: z.coerce.number().int().min(1).max(MAX_LIST_LIMIT).default(DEFAULT_LIST_LIMIT),
  cursor: z.string().optional().describe('The `next` of the page before.'),
});

export const listOf = <Item extends z.ZodType>(item: Item) =>
  z.object({ items: z.array(item), next: z.string().nullable() });

/** For a POST whose options, if they were sent as a body and ignored, would make it do more than was meant. */
export const noBody = z.strictObject({}, 'This route takes its options in the query, and no body').nullish();

/** The answer of a 204. */
export const noContent = z.undefined().describe('Done.');

/** Aborts when the answer has been sent, or when nobody is left to read it. */
export function untilClosed(reply: FastifyReply): AbortSignal {
  if (reply.raw.destroyed) return AbortSignal.abort();
  const controller = new AbortController();
  reply.raw.once('close', () => controller.abort());
  return controller.signal;
}

export const TIME_RULE = 'Expected a time with its offset, such as 2026-03-02T09:30:00Z, or a date';

export const projectName = storableText.trim().min(1, 'A project cannot be blank').max(200);

export const tagName = storableText
  .refine((name) => byteLength(name) <= MAX_NAME_BYTES, {
    error: `A tag has at most ${MAX_NAME_BYTES} bytes`,
    abort: true,
  })
  .refine((name) => tagKey(name) !== '', 'A tag cannot be blank');

export const time = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], TIME_RULE)
  .refine((text) => !/^(0000|[+-])/.test(new Date(text).toJSON() ?? ''), 'Expected a year from 1 to 9999')
  .transform(readDayOrTime);

export const operatorRequests = new WeakSet<object>();

export const isOperator = (request: object) => operatorRequests.has(request);
