// The build writes `#routes` from the routes' own schemas: see scripts/build-client-types.ts.
import type { Routes } from '#routes';

export type Method = keyof Routes;

/** The paths that take this method, as OpenAPI writes them: `/v1/users/{user}/notes/{key}`. */
export type Path<M extends Method> = keyof Routes[M] & string;

/** A route's `params`, `query` and `body`. */
export type Input<M extends Method, P extends Path<M>> = Routes[M][P] extends { input: infer Given } ? Given : never;

/** What a route answers. Times are ISO 8601 strings. */
export type Answer<M extends Method, P extends Path<M>> = Routes[M][P] extends { answer: infer Body } ? Body : never;

export type ListPath = {
  [P in Path<'get'>]: Answer<'get', P> extends { items: unknown[]; next: string | null } ? P : never;
}[Path<'get'>];

export type Item<P extends ListPath> = Answer<'get', P> extends { items: (infer One)[] } ? One : never;

export interface CallOptions {
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** The argument may be left out only where the route needs nothing. */
type Arguments<Given> =
  Record<never, never> extends Given ? [input?: Given & CallOptions] : [input: Given & CallOptions];

type Call<M extends Method> = <P extends Path<M>>(path: P, ...input: Arguments<Input<M, P>>) => Promise<Answer<M, P>>;

export type Client = { [M in Method]: Call<M> } & {
  /** Every item of a list, fetched page by page as it is read. */
  each<P extends ListPath>(path: P, ...input: Arguments<Input<'get', P>>): AsyncGenerator<Item<P>>;
};
