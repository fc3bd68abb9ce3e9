// The end of a leak needs evidence: processes that had the time to show it, and did not.
import type { ProcessHistory } from '../history/history.ts';
import { POLICY } from './policy.ts';
import { stayedFlat, type Trend } from './trend.ts';

/** How the leak went, as far as its absence can be told from it. */
export interface LeakPace {
  perMs: number;
  longestPauseMs: number;
  /** A leak that began late in process after process must be given that long again. */
  latencyMs: number;
}

/** Given the leak's site in each running process, those that show it to be over. None while any may still have it. */
export function witnessesAmong(
  running: readonly Trend[],
  { perMs, longestPauseMs, latencyMs }: LeakPace,
): ProcessHistory[] {
  const verdicts = running.map((trend) => {
    const { fromMs, toMs } = trend.process;
    if (trend.isSteady && trend.lifeShare >= POLICY.warmUpShare) return false;
    return toMs - fromMs < 2 * latencyMs ? undefined : stayedFlat(trend, perMs, longestPauseMs);
  });
  return verdicts.includes(false) ? [] : running.filter((_, index) => verdicts[index]).map(({ process }) => process);
}
