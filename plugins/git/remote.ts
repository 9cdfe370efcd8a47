import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { isPublicAddress } from '../../platform/http/addresses.ts';
import type { Network } from '../../platform/http/guarded-agent.ts';

const REAL_NETWORK: Network = { lookup: (host) => lookup(host, { all: true }), isPublic: isPublicAddress };

export interface Remote {
  url: URL;
  username: string;
  token?: string;
  allowPrivate: boolean;
}

/** The addresses that passed are the only ones that git may dial, so a name cannot change its answer in between. */
async function pinOf({ hostname, port, protocol }: URL, network: Network): Promise<[string, string][]> {
  const host = hostname.replace(/^\[|\]$/g, '');
  // git must read the name exactly as it is pinned.
  if (!isIP(host) && !/^[a-z\d-]+(\.[a-z\d-]+)*$/.test(host)) throw new Error(`${host} is not a plain host name.`);
  const found = isIP(host) ? [host] : (await network.lookup(host)).map(({ address }) => address);
  const usable = found.filter(network.isPublic).map((address) => (isIP(address) === 6 ? `[${address}]` : address));
  if (usable.length === 0) {
    const advice = 'Use a public one, or have the operator set NIGHTLOOM_ALLOW_PRIVATE_URLS=true.';
    throw new Error(`${host} is not a public address. ${advice}`);
  }
  return isIP(host) ? [] : [['http.curloptResolve', `${host}:${port || (protocol === 'https:' ? 443 : 80)}:${usable}`]];
}

/**
 * git's environment for an address that a user gave. It has none of the operator's configuration or logins, speaks only
 * HTTP and follows no redirect. The token is here because any account can read a process's arguments.
 */
export async function remoteEnvironment(remote: Remote, emptyFolder: string, network = REAL_NETWORK) {
  const { url, username, token, allowPrivate } = remote;
  const login = `Authorization: Basic ${Buffer.from(`${username}:${token}`).toString('base64')}`;
  const config = [
    ['http.followRedirects', 'false'],
    ['fetch.unpackLimit', '1'],
    ['maintenance.auto', 'false'],
    ...(token === undefined ? [] : [['http.extraHeader', login]]),
    ...(allowPrivate ? [] : await pinOf(url, network)),
  ];
  const numbered = config.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return {
    ...Object.fromEntries(numbered),
    GIT_CONFIG_COUNT: String(config.length),
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ALLOW_PROTOCOL: 'http:https',
    GIT_TERMINAL_PROMPT: '0',
    HOME: emptyFolder,
  } as Record<string, string>;
}

/** An older git ignores `http.curloptResolve` in silence. */
export function canPin(versionLine: string): boolean {
  return (versionLine.match(/\d+\.\d+/)?.[0] ?? '0').localeCompare('2.37', 'en', { numeric: true }) >= 0;
}
