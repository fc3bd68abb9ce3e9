import type { Timeline } from '../timeline/timelines.ts';
import type { Track } from './history.ts';

/** Whether the profile at `index` is of another process than those from `start` on. Undefined when stacks cannot say. */
export type RestartTest = (start: number, index: number) => boolean | undefined;

/** A new process holds less than an old one; a smaller fall than this is not looked into. */
const TELLING_SHARE = 0.8;
/** Stacks need this many profiles to show that they are settled. */
const LEAST_PROFILES = 4;
/** A restart that the totals do not show needs this many witnesses. */
const LEAST_WITNESSES = 6;

/**
 * A process keeps the very same samples of what it allocated at its start, through any flush of a batch or cache. A new
 * process draws other samples. So the stacks that have long stood still tell a flush from a restart.
 */
export function heapRestartTest(timeline: Timeline, trackOf: (timeline: Timeline) => Track): RestartTest {
  const { totals } = timeline;
  let track: Track | undefined;
  return (start, index) => {
    const last = index - 1;
    if (totals[index] >= totals[last] * TELLING_SHARE || index - start < LEAST_PROFILES) return undefined;
    track ??= trackOf(timeline);
    const middle = (start + last) >> 1;
    let settled = 0;
    let changed = 0;
    for (const values of track.values) {
      let since = last;
      while (values[last] > 0 && since > middle && values[since - 1] === values[last]) since--;
      if (since > middle) continue;
      settled++;
      if (values[index] !== values[last]) changed++;
    }
    if (settled > 0 && changed <= 0.4 * settled) return false;
    return (settled >= LEAST_WITNESSES && changed > settled / 2) || undefined;
  };
}
