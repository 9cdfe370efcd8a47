import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP, type LookupFunction } from 'node:net';
import { Agent, buildConnector } from 'undici';
import { isPublicAddress } from './addresses.ts';
import { OutboundError } from './outbound-error.ts';

export interface Network {
  lookup(hostname: string): Promise<LookupAddress[]>;
  isPublic(address: string): boolean;
}

export const realNetwork: Network = {
  lookup: (hostname) => lookup(hostname, { all: true }),
  isPublic: isPublicAddress,
};

/**
 * Connects only to permitted addresses. The check sits inside the socket's own lookup, so the address
 * that passed is the address that is dialled, and a name cannot change its answer in between.
 */
export function guardedConnector(
  resolve: Network['lookup'],
  permitted: (address: string) => boolean,
  refusal: (host: string) => Error,
  signal?: AbortSignal,
): buildConnector.connector {
  const guardedLookup: LookupFunction = (hostname, _options, callback) => {
    resolve(hostname).then(
      (answers) => {
        const usable = answers.filter(({ address }) => permitted(address));
        callback(usable.length > 0 ? null : refusal(hostname), usable);
      },
      (error) => callback(error, []),
    );
  };
  // With autoSelectFamily, Node asks the lookup for a list. The caller's signal is the only time limit.
  const connect = buildConnector({ lookup: guardedLookup, autoSelectFamily: true, timeout: 0, signal });

  return (options, callback) => {
    // Node dials an IP literal without a lookup.
    if (isIP(options.hostname) && !permitted(options.hostname)) callback(refusal(options.hostname), null);
    else connect(options, callback);
  };
}

export function guardedAgent(network: Network, allowPrivate: boolean, signal: AbortSignal): Agent {
  const permitted = (address: string) => allowPrivate || network.isPublic(address);
  const connect = guardedConnector((hostname) => network.lookup(hostname), permitted, privateRefusal, signal);
  return new Agent({ headersTimeout: 0, bodyTimeout: 0, connect });
}

export function privateRefusal(host: string): OutboundError {
  return new OutboundError(
    'private_address',
    `${host} is not a public address. Use a public one, or have the operator set NIGHTLOOM_ALLOW_PRIVATE_URLS=true.`,
  );
}
