import { freePort } from '../../workers/servers/ports.ts';
import { seededChance, several } from './chance.ts';
import { up } from './processes.ts';
import { figure, percentile, row } from './rows.ts';

const TOKEN = 'the-benchmarks-token';
const [NOTES, AT_ONCE, VOCABULARY] = [50_000, 1000, 100_000];
const [WARM_UPS, QUERIES] = [20, 200];
const TARGET_MS = 50;

/** The same every time. Words follow Zipf's law, so the commonest stands in nearly every note. One note in five is Chinese. */
export function generateCorpus() {
  const { random, below } = seededChance();
  const latin = several(VOCABULARY, () =>
    several(2 + below(3), () => 'bdfklmnprtvz'[below(12)] + 'aiou'[below(4)]).join(''),
  );
  const han = several(VOCABULARY, () => String.fromCodePoint(0x4e00 + below(3000), 0x4e00 + below(3000)));
  const drawn = (words, count) => several(count, () => words[Math.floor(VOCABULARY ** random()) - 1]);

  const notes = several(NOTES, (_, n) => {
    const [words, space, stop] = n % 5 === 0 ? [han, '', '。'] : [latin, ' ', '. '];
    const paragraph = () => several(2 + below(3), () => drawn(words, 6 + below(14)).join(space) + stop).join('');
    const body = several(1 + Math.floor(random() ** 2 * 10), paragraph).join('\n\n');
    const updated_at = new Date(Date.UTC(2024, 0) + below(730) * 86_400_000);
    return { key: `note ${n}.md`, title: drawn(words, 3).join(space), body, tags: [`theme${below(20)}`], updated_at };
  });
  const words = (least, most) => drawn(latin, least + below(most - least + 1)).join(' ');
  const filters = [{ tag: 'theme7' }, { since: '2025-12-01' }, { since: '2024-06-01', until: '2025-06-01' }];
  const queries = {
    '1 to 3 words': () => ({ q: words(1, 3) }),
    '4 to 8 words': () => ({ q: words(4, 8) }),
    '1 to 3 Chinese words': () => ({ q: drawn(han, 1 + below(3)).join('') }),
    '1 to 3 words and a tag or dates': () => ({ q: words(1, 3), ...filters[below(filters.length)] }),
  };
  return { notes, queries };
}

/** One request at a time over HTTP, with no Ollama, against one user's 50,000 notes. */
export async function search({ tempFolder }) {
  const env = { NIGHTLOOM_JOBS: 'search-index', NIGHTLOOM_TOKEN: TOKEN, OLLAMA_HOST: `127.0.0.1:${await freePort()}` };
  const service = up(tempFolder(), ['--scheduler-disabled'], env);
  const { api } = await service.report();
  async function http(path, method = 'GET', body = undefined) {
    const headers = { authorization: `Bearer ${TOKEN}`, ...(body && { 'content-type': 'application/json' }) };
    const reply = await fetch(`${api}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`${method} ${path}: ${await reply.text()}`);
    return reply.json();
  }

  const { notes, queries } = generateCorpus();
  const startedAt = performance.now();
  for (let at = 0; at < NOTES; at += AT_ONCE)
    await http('users/bench/notes', 'POST', { notes: notes.slice(at, at + AT_ONCE) });
  await http('jobs/search-index/run', 'POST');
  const resting = async () => (await http('jobs/search-index/runs?limit=1')).items[0]?.finished_at;
  await service.until(resting, 1000);
  await service.until(async () => !(await http('users/bench/search?q=x')).notice.includes('not indexed'), 1000);
  await service.until(resting, 1000);
  const megabytes = notes.reduce((total, { body }) => total + Buffer.byteLength(body), 0) / 1e6;
  const took = figure((performance.now() - startedAt) / 1000, 's');
  console.error(`Writing, parsing and indexing ${figure(megabytes, 'MB')} took ${took}.`);

  const rows = [];
  for (const [kind, next] of Object.entries(queries)) {
    const times = [];
    let answered = 0;
    for (let n = -WARM_UPS; n < QUERIES; n++) {
      const askedAt = performance.now();
      const { items } = await http(`users/bench/search?${new URLSearchParams(next())}`);
      if (n < 0) continue;
      times.push(performance.now() - askedAt);
      if (items.length > 0) answered++;
    }
    if (answered < QUERIES / 2) throw new Error(`Only ${answered} queries of ${kind} found anything.`);
    const [median, p95] = [percentile(times, 0.5), percentile(times, 0.95)];
    const what = `Search of ${figure(NOTES, 'notes')} for ${kind}: p95 (median ${figure(median, 'ms')})`;
    rows.push(row(what, p95, 'ms', `under ${TARGET_MS} ms`, p95 < TARGET_MS));
  }
  await service.stop();
  return rows;
}
