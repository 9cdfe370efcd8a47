const TICK_MS = 2000;
const GAP_MS = 30_000;

/** Timers stand still while the machine sleeps or the process is stopped, and the wall clock does not. */
export function onWaking(listener: () => void): NodeJS.Timeout {
  let lastTickMs = Date.now();
  return setInterval(() => {
    const gapMs = Date.now() - lastTickMs;
    lastTickMs += gapMs;
    if (gapMs > GAP_MS) listener();
  }, TICK_MS);
}
