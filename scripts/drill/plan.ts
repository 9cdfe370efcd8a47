import { deckOf, randomOf } from './random.ts';

/** How often each comes in a deck. A process or Temporal needs seconds to start, and must be up for most of the time. */
const WEIGHTS = {
  ...{ 'kill-worker': 2, 'kill-api': 1, 'kill-temporal': 1, 'kill-postgres': 2, 'freeze-worker': 1 },
  ...{ 'stall-postgres': 3, 'stall-temporal': 2, 'model-hang': 2, 'model-fail': 2, 'model-babble': 3 },
};
/** The one fault that nothing overlaps, so that the takeover can be timed. */
export const TIMED_KILL = 'timed-kill';
/** The drill begins with this one. */
export const UPGRADE = 'upgrade';
/** These come alone too, and go on until health has named them. */
export const NAMED = [
  'full-disk',
  'deleted-temporal',
  'locked-row',
  'cut-download',
  'damaged-model',
  'crashed-encoder',
];
export const LASTING = [...NAMED, 'kill-mid-edit'];
export const FAULT_KINDS = [UPGRADE, ...Object.keys(WEIGHTS), TIMED_KILL, ...LASTING];
/** Of the lasting faults, so many follow each round but the first. */
const LASTING_A_ROUND = 2;
export const WORKERS = ['worker-1', 'worker-2'];

export const PACES = {
  // A stall can outlast the heartbeat timeout and the time limit of a request.
  full: { gapMs: [2000, 4000], downMs: [200, 3000], stallMs: [1000, 18_000], moodMs: [1000, 5000] },
  short: { gapMs: [700, 1500], downMs: [200, 1000], stallMs: [1000, 4000], moodMs: [500, 1500] },
};

/**
 * After the upgrade, the first round has each kind once, and the others are two decks. The faults of a round overlap,
 * and are followed by a timed kill and by some that last.
 */
export function planFaults(seed: number, count: number, pace, leftOut: string[] = []) {
  const random = randomOf(seed, 'faults');
  const lasting = () => random.shuffled(LASTING.filter((kind) => !leftOut.includes(kind)));
  const kinds = [UPGRADE, ...random.shuffled(Object.keys(WEIGHTS)), TIMED_KILL, ...lasting()];
  for (const left = []; kinds.filter((kind) => !leftOut.includes(kind)).length < count; ) {
    if (left.length < LASTING_A_ROUND) left.push(...lasting());
    kinds.push(
      ...[1, 2].flatMap(() => random.shuffled(deckOf(WEIGHTS))),
      TIMED_KILL,
      ...left.splice(0, LASTING_A_ROUND),
    );
  }
  return kinds
    .filter((kind) => !leftOut.includes(kind))
    .slice(0, count)
    .map((kind) => {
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
