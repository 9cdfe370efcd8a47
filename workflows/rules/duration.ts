export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: Record<string, number> = { d: DAY, h: HOUR, m: MINUTE, s: SECOND, ms: 1 };
const LONGEST_MS = 3650 * DAY;

/** Reads `500ms`, `300s`, `30m`, `2h`, `30d` or `0`, up to ten years. */
export function parseDuration(text: string): number | undefined {
  if (text.trim() === '0') return 0;
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)$/.exec(text.trim()) ?? [];
  const ms = Math.round(Number(amount) * (UNITS[unit] ?? Number.NaN));
  return ms <= LONGEST_MS ? ms : undefined;
}

/** For people: the two largest units, such as `1h 5m`. */
export function formatDuration(ms: number): string {
  let left = Math.max(0, Math.round(ms / SECOND) * SECOND);
  const parts = Object.entries(UNITS).map(([unit, size]) => {
    const amount = Math.floor(left / size);
    left -= amount * size;
    return amount > 0 ? `${amount}${unit}` : '';
  });
  const first = parts.findIndex(Boolean);
  return first < 0
    ? '0s'
    : parts
        .slice(first, first + 2)
        .join(' ')
        .trim();
}
