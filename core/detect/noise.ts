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

/** For each point, what had been held for so many profiles and so long. */
function heldOf({ timesMs, values }: Curve, profiles: number, lengthMs: number): Float64Array {
  const held = new Float64Array(timesMs.length);
  for (let i = 0; i < timesMs.length; i++) {
    let lowest = values[i];
    for (let j = i - 1; j >= 0 && (i - j < profiles || timesMs[i] - timesMs[j] < lengthMs); j--) {
      if (values[j] < lowest) lowest = values[j];
    }
    held[i] = lowest;
  }
  return held;
}

/** Without what only passed through, garbage included. */
export const settledOf = ({ timesMs, values }: Curve, { garbageMs }: Grain): Float64Array =>
  heldOf({ timesMs, values: despiked(values) }, POLICY.passingProfiles, garbageMs);

function fallsOf(values: Float64Array, largest: number): Float64Array {
  const fallen = new Float64Array(values.length);
  for (let i = 1; i < values.length; i++) {
    const fall = values[i - 1] - values[i];
    fallen[i] = fall > 0 && fall <= largest ? fallen[i - 1] + fall : fallen[i - 1];
  }
  return fallen;
}

/** How much of what it held a series had freed by each point. Single samples that go are objects dying. */
export function freedOf(curve: Curve, grain: Grain): Float64Array {
  const freed = fallsOf(settledOf(curve, grain), Number.POSITIVE_INFINITY);
  if (!grain.countsOnlyLive) return freed;
  const died = fallsOf(heldOf(curve, 2, grain.garbageMs), POLICY.straySamples * grain.unit);
  for (let i = 1; i < freed.length; i++) freed[i] = Math.max(freed[i], died[i]);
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
