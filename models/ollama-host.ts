import { Problem } from '../platform/problem.ts';

const LOOPBACK = '127.0.0.1';
const OLLAMA_PORT = '11434';
const SCHEME_PORTS = new Map([
  ['http', '80'],
  ['https', '443'],
]);

/** People set `OLLAMA_HOST` to these so that the server listens everywhere. A client must call loopback. */
const LOOPBACK_FOR = new Map([
  ['0.0.0.0', LOOPBACK],
  ['[::]', '[::1]'],
]);

/** Reads `OLLAMA_HOST` as Ollama's CLI does: every part is optional, and a scheme brings its own default port. */
export function ollamaUrl(setting: string | undefined): string {
  const value = (setting ?? '').replace(/^[\s"']+|[\s"']+$/g, '');
  const [, givenScheme, address = '', path = ''] = /^(?:([^/]*):\/\/)?([^/]*)(.*)$/s.exec(value) ?? [];
  const scheme = givenScheme?.toLowerCase();
  const defaultPort = scheme === undefined ? OLLAMA_PORT : SCHEME_PORTS.get(scheme);
  if (!defaultPort) throw unusable('its scheme is neither http nor https');
  if (/[@?#]/.test(value)) throw unusable('it may not hold a password, a query or a fragment');

  const { host, port = defaultPort } = splitAddress(address);
  if (!/^\d+$/.test(port) || Number(port) < 1 || Number(port) > 65535) {
    throw unusable('its port is not a number from 1 to 65535');
  }
  const candidate = `${scheme ?? 'http'}://${host || LOOPBACK}:${port}${path}`;
  if (!URL.canParse(candidate)) throw unusable('its host is not a name or an IP address');

  const { protocol, hostname, pathname } = new URL(candidate);
  if (/(^|\.)ollama\.com\.?$/.test(hostname)) throw unusable("it is Ollama's cloud, and notes go to local models only");
  return `${protocol}//${LOOPBACK_FOR.get(hostname) ?? hostname}:${Number(port)}${pathname.replace(/\/+$/, '')}`;
}

function splitAddress(address: string): { host: string; port: string | undefined } {
  const parts = /^(\[.*\]|[^:]*)(?::([^:]*))?$/.exec(address);
  // More than one colon and no brackets: a bare IPv6 address.
  return parts ? { host: parts[1] ?? '', port: parts[2] || undefined } : { host: `[${address}]`, port: undefined };
}

function unusable(reason: string): Problem {
  return new Problem(
    'usage',
    `OLLAMA_HOST cannot be used: ${reason}. Set it to something like 127.0.0.1:11434 or http://gpu-box:11434.`,
  );
}
