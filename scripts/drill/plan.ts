import { deckOf, randomOf } from './random.ts';

/** How often each comes in a deck. A process or Temporal needs seconds to start, and must be up for most of the time. */
const WEIGHTS = {
  ...{ 'kill-worker': 2, 'kill-api': 1, 'kill-temporal': 1, 'kill-postgres': 2, 'freeze-worker': 1 },
  ...{ 'stall-postgres': 3, 'stall-temporal': 2, 'model-hang': 2, 'model-fail': 2, 'model-babble': 3 },
};
/** The one fault that nothing overlaps, so that the takeover can be timed. */
export const TIMED_KILL = 'timed-kill';
export const FAULT_KINDS = [...Object.keys(WEIGHTS), TIMED_KILL];
export const WORKERS = ['worker-1', 'worker-2'];

export const PACES = {
  // A stall can outlast the heartbeat timeout and the time limit of a request.
  full: { gapMs: [2000, 4000], downMs: [200, 3000], stallMs: [1000, 18_000], moodMs: [1000, 5000] },
  short: { gapMs: [700, 1500], downMs: [200, 1000], stallMs: [1000, 4000], moodMs: [500, 1500] },
};

/** The first round has each kind once, and the others are two decks. Every round ends with a timed kill. */
export function planFaults(seed: number, count: number, pace) {
  const random = randomOf(seed, 'faults');
  const kinds = [...random.shuffled(Object.keys(WEIGHTS)), TIMED_KILL];
  while (kinds.length < count) kinds.push(...[1, 2].flatMap(() => random.shuffled(deckOf(WEIGHTS))), TIMED_KILL);
  return kinds.slice(0, count).map((kind) => {
    const [action] = kind.split('-');
    const lasts = { stall: pace.stallMs, model: pace.moodMs }[action] ?? pace.downMs;
    return {
      kind,
      afterMs: random.between(...(pace.gapMs as [number, number])),
      forMs: random.between(...(lasts as [number, number])),
      victim: kind === 'kill-api' ? 'api' : random.pick(action === 'stall' ? ['api', ...WORKERS] : WORKERS),
      /** A stall ends with its connections broken, and not with their bytes delivered late. */
      lose: random.chance(0.5),
    };
  });
}
