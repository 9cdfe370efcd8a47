/** Draws the same numbers every time. */
export function seededChance() {
  let state = 7723;
  function random() {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  }
  return { random, below: (limit) => Math.floor(random() * limit) };
}

export const several = (length, make) => Array.from({ length }, make);
