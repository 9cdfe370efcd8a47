export { backfill } from './backfill.ts';
export { claim } from './claim.ts';
export { graphEvolve } from './graph/evolve.ts';
export { renewal } from './renewal.ts';
export { review } from './review.ts';
export { sweep } from './sweep.ts';
export { tick } from './tick.ts';
