import ipaddr from 'ipaddr.js';

/** The only part of IPv6 that is given out on the internet. */
const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR('2000::/3');

/**
 * Whether an IP address is an ordinary one on the internet. Every special range is not, nor is any IPv6 form that
 * wraps an IPv4 address (mapped, NAT64, 6to4, Teredo), nor anything that is not an address in its usual spelling.
 */
export function isPublicAddress(address: string): boolean {
  if (ipaddr.IPv4.isValidFourPartDecimal(address)) return ipaddr.IPv4.parse(address).range() === 'unicast';
  if (!ipaddr.IPv6.isValid(address)) return false;
  const parsed = ipaddr.IPv6.parse(address);
  return parsed.match(GLOBAL_IPV6) && parsed.range() === 'unicast';
}

/** Carrier-grade NAT is among them because overlay networks such as Tailscale live there. */
const LOCAL_RANGES = ['loopback', 'unspecified', 'private', 'uniqueLocal', 'linkLocal', 'carrierGradeNat'];

/** Whether an IP address is on this machine or a private network. Some are neither this nor public, as NAT64 is. */
export function isLocalAddress(address: string): boolean {
  return ipaddr.isValid(address) && LOCAL_RANGES.includes(ipaddr.process(address).range());
}
