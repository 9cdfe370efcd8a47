const HOST = /^(\[[\da-f:.]+\]|[\w.-]+)(?::\d{1,5})?$/i;
const ADDRESS = /^(\d+\.\d+\.\d+\.\d+|\[.*\])$/;

/** A `Host` header's name without its port. Undefined when it is none. */
export const hostName = (host: string) => HOST.exec(host)?.[1]?.toLowerCase().replace(/\.$/, '');

/** A stranger can point a name of their own at this machine, but not an address or `localhost`. */
export function isExpectedHost(host: string, allowed: string[]): boolean {
  const name = hostName(host);
  if (name === undefined) return false;
  return name === 'localhost' || ADDRESS.test(name) || allowed.some((each) => each === '*' || hostName(each) === name);
}

/** Behind a proxy that rewrites `Host`, the page's own origin is known only from the list. */
export function isOwnOrigin(origin: string, host: string, allowed: string[]): boolean {
  const [, from] = /^https?:\/\/(.+)$/.exec(origin.toLowerCase()) ?? [];
  return from !== undefined && from !== '*' && [host, ...allowed].some((each) => each.toLowerCase() === from);
}
