import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fetchRealEncoders } from '../../test/support/encoders.ts';
import { up } from './processes.ts';

const TOKEN = 'the-benchmarks-token';
const AT_ONCE = 1000;

/** A service that only indexes and searches, unless `more` says otherwise, and the calls that measurements make of it. */
export async function startSearching({ encoders = false, databaseUrl = '', more = {} }) {
  if (encoders) await fetchRealEncoders();
  const home = mkdtempSync(join(tmpdir(), 'nightloom-search-'));
  const env = {
    NIGHTLOOM_JOBS: 'search-index',
    NIGHTLOOM_TOKEN: TOKEN,
    NIGHTLOOM_TIMEZONE: 'UTC',
    NIGHTLOOM_DOWNLOADS: 'off',
  };
  const service = up(home, ['--scheduler-disabled'], {
    ...env,
    ...(databaseUrl && { DATABASE_URL: databaseUrl }),
    NIGHTLOOM_ENCODERS: encoders ? 'on' : 'off',
    ...more,
  });
  const { api } = await service.report();
  async function http(path, method = 'GET', body = undefined) {
    const headers = { authorization: `Bearer ${TOKEN}`, ...(body && { 'content-type': 'application/json' }) };
    const reply = await fetch(`${api}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`${method} ${path}: ${await reply.text()}`);
    return reply.status === 204 ? undefined : reply.json();
  }
  const search = (user: string, query: Record<string, string>) =>
    http(`users/${user}/search?${new URLSearchParams(query)}`);

  return {
    http,
    search,
    stop: () => service.stop().then(() => rmSync(home, { recursive: true, force: true })),
    /** Returns once the notes are indexed. */
    async store(user: string, notes: object[]) {
      for (let at = 0; at < notes.length; at += AT_ONCE) {
        await http(`users/${user}/notes`, 'POST', { notes: notes.slice(at, at + AT_ONCE) });
      }
      await service.until(async () => !(await search(user, { q: 'x', quick: 'true' })).notice, 1000);
      await http(`jobs/search-index/run?${new URLSearchParams({ user, wait: 'true' })}`, 'POST');
    },
  };
}

export type Searching = Awaited<ReturnType<typeof startSearching>>;
