export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Both ends are inclusive. */
export interface TimeRange {
  fromMs: number;
  toMs: number;
}

export const ALL_TIME: TimeRange = { fromMs: Number.NEGATIVE_INFINITY, toMs: Number.POSITIVE_INFINITY };

export const overlaps = (a: TimeRange, b: TimeRange): boolean => a.fromMs <= b.toMs && b.fromMs <= a.toMs;

export function isInAny(ranges: readonly TimeRange[], timeMs: number): boolean {
  for (const { fromMs, toMs } of ranges) if (timeMs >= fromMs && timeMs <= toMs) return true;
  return false;
}

/** From the earliest start to the latest end. */
export const rangeOf = (ranges: readonly TimeRange[]): TimeRange => ({
  fromMs: ranges.reduce((earliest, { fromMs }) => Math.min(earliest, fromMs), Number.POSITIVE_INFINITY),
  toMs: ranges.reduce((latest, { toMs }) => Math.max(latest, toMs), Number.NEGATIVE_INFINITY),
});

export const dayOf = (timeMs: number): number => Math.floor(timeMs / DAY_MS);

export const rfc3339 = (timeMs: number): string => new Date(timeMs).toISOString();
