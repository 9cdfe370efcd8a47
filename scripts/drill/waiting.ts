import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `condition` gives something truthy, and gives undefined at the limit. One that throws is asked again. */
export async function waitFor(condition, limitMs: number, everyMs = 100) {
  for (const end = performance.now() + limitMs; ; await sleep(everyMs)) {
    const value = await Promise.resolve()
      .then(condition)
      .catch(() => undefined);
    if (value) return value;
    if (performance.now() > end) return undefined;
  }
}

export async function mapAtOnce(items, width: number, work) {
  const [results, entries] = [[], items.entries()];
  const lane = async () => {
    for (const [index, item] of entries) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: width }, lane));
  return results;
}
