// How far a healthy site moves by itself, as measured from what it gives back.
import type { ProcessHistory } from '../history/history.ts';
import type { LanguageRuntime } from '../runtimes/language-runtime.ts';
import { POLICY } from './policy.ts';
import { type Curve, despiked, largestFall } from './series.ts';

/** How finely one sender measures a sample type. */
export interface Grain {
  /** What one sample stands for. */
  unit: number;
  /** The least growth that counts, even where nothing was ever given back. */
  leastGain: number;
  /** How long something dead may still be counted. */
  garbageMs: number;
  /** Whether a sample that goes from one profile to the next shows that a live object died. */
  countsOnlyLive: boolean;
}

export function grainOf(type: string, { heapPeriodBytes }: ProcessHistory, runtime: LanguageRuntime): Grain {
  const garbage = { garbageMs: runtime.garbageMs, countsOnlyLive: !runtime.samplesGarbage };
  const leastSamples = POLICY.leastBytes / runtime.samplePeriodBytes;
  if (type === 'inuse_objects') return { ...garbage, unit: 1, leastGain: POLICY.leastObjects };
  if (type === 'resident_space' || type === 'external_space') {
    return { ...garbage, unit: POLICY.leastResidentBytes / leastSamples, leastGain: POLICY.leastResidentBytes };
  }
  if (type !== 'inuse_space') return { ...garbage, unit: 1, leastGain: POLICY.leastTasks };
  const unit = heapPeriodBytes || runtime.samplePeriodBytes;
  return { ...garbage, unit, leastGain: Math.max(POLICY.leastBytes, leastSamples * unit) };
}

/**
 * The standard deviation of the difference between two levels of a steady site. Its samples come and go as a Poisson
 * process, but only as much of it can vary as it has been seen to free.
 */
export const deviationOf = ({ unit }: Grain, level: number, freed: number): number =>
  Math.sqrt(2 * unit * Math.min(level, POLICY.unseenFrees * freed));

/** The gain that noise could not have given. */
export function noiseOf(grain: Grain, level: number, freed: number): number {
  const chance = POLICY.deviations * deviationOf(grain, level, freed);
  return Math.sqrt(grain.leastGain * grain.leastGain + chance * chance);
}

/** Where the sampler counts garbage, short falls are not taken for frees. They may be, so a small gain means less. */
export const garbageNoiseOf = (values: ArrayLike<number>, { countsOnlyLive, leastGain }: Grain): number =>
  countsOnlyLive ? 0 : Math.min(POLICY.clearStrength * leastGain, POLICY.deviations * largestFall(values));

/** What had been held at one point for so many profiles and so long. */
function heldAt(
  timesMs: readonly number[],
  values: ArrayLike<number>,
  at: number,
  profiles: number,
  lengthMs: number,
): number {
  let lowest = values[at];
  for (let j = at - 1; j >= 0 && (at - j < profiles || timesMs[at] - timesMs[j] < lengthMs); j--) {
    if (values[j] < lowest) lowest = values[j];
  }
  return lowest;
}

/** Without what only passed through, garbage included. */
export function settledOf({ timesMs, values }: Curve, { garbageMs }: Grain): Float64Array {
  const settled = despiked(values);
  // From the end, since each point reads those before it.
  for (let i = settled.length - 1; i > 0; i--)
    settled[i] = heldAt(timesMs, settled, i, POLICY.passingProfiles, garbageMs);
  return settled;
}

/** How much of what it held a series had freed by each point. Single samples that go are objects dying. */
export function freedOf(curve: Curve, grain: Grain): Float64Array {
  const { timesMs, values } = curve;
  if (largestFall(values) === 0) return new Float64Array(timesMs.length);
  const freed = settledOf(curve, grain);
  const largestDeath = grain.countsOnlyLive ? POLICY.straySamples * grain.unit : 0;
  let [fallen, died, settledBefore, heldBefore] = [0, 0, freed[0], values[0]];
  for (let i = 0; i < freed.length; i++) {
    const held = largestDeath > 0 ? heldAt(timesMs, values, i, 2, grain.garbageMs) : heldBefore;
    if (freed[i] < settledBefore) fallen += settledBefore - freed[i];
    if (held < heldBefore && heldBefore - held <= largestDeath) died += heldBefore - held;
    settledBefore = freed[i];
    heldBefore = held;
    freed[i] = Math.max(fallen, died);
  }
  return freed;
}

/** The most that the trough of one part of time lies above the trough of a later one. */
export function troughFallOf({ timesMs, values }: Curve, partMs: number): number {
  let fall = 0;
  let laterTrough = Number.POSITIVE_INFINITY;
  for (let i = timesMs.length - 1; i >= 0; ) {
    const partFromMs = timesMs[i] - partMs;
    let trough = values[i];
    for (; i >= 0 && timesMs[i] >= partFromMs; i--) trough = Math.min(trough, values[i]);
    fall = Math.max(fall, trough - laterTrough);
    laterTrough = Math.min(laterTrough, trough);
  }
  return fall;
}
