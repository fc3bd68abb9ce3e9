// How much a comparison's figures move by chance.

import { mostOf, sumOf } from '../common/statistics.ts';
import { USUAL_PERIOD_BYTES } from '../profile/sample-types.ts';
import { lengthMsOf, levelOf, type Process, type ProfileTotal, profilesOf } from './readings.ts';

/** Fewer say too little of how a side varies. */
export const LEAST_PROFILES = 3;
const SMALL_OBJECT_BYTES = 16;
/** One sample of a small object stands for a little over the period, and for less than this many. */
const LONE_SAMPLE_PERIODS = 1.1;
const NOISE_DEVIATIONS = 3;
/** A side is on the move when it drifts by this share of its level, and by so many of the drift's deviations. */
const MOVING_SHARE = 0.05;
const MOVING_DEVIATIONS = 2;
/** The other side keeps pace if it drifts by at least this share of that. */
const PACE_SHARE = 0.25;

/** One side's average instance. */
export interface Estimate {
  level: number;
  profiles: number;
  /** How many processes of equal weight would tell as much. */
  processes: number;
  /** The sum of the squares by which they differ from the level. */
  scatter: number;
  /** The variance that the heap's sampler gives one process. Its samples stay, so more profiles do not lessen it. */
  samplingVariance: number;
  /** Its figures differ by whole samples, or a stack holds just one. Exact counts do neither, whatever period they state. */
  showsSamples: boolean;
  /** What changes between profiles leave in the level. Load moves instances together, so more do not lessen it. */
  jitterVariance: number;
  /** The later half of each process's readings less the earlier. */
  drift: number;
}

/** The most that one sample stands for. Other types are counted exactly, or sampled anew in each profile. */
function sampleSizeOf({ timeline: { type, runs } }: Process): number {
  const periodBytes = runs[0].stream.period || USUAL_PERIOD_BYTES;
  if (type.name === 'inuse_objects') return periodBytes / SMALL_OBJECT_BYTES;
  return type.name === 'inuse_space' ? periodBytes : 0;
}

/** From the steps between readings, which a slow trend hardly adds to. */
function jitterOf(readings: ProfileTotal[]): number {
  const squares = readings.slice(1).map(({ value }, at) => (value - readings[at].value) ** 2);
  return sumOf(squares, Number) / (2 * squares.length * profilesOf(readings) || 1);
}

function driftOf(readings: ProfileTotal[]): number {
  const half = readings.length >> 1;
  return half && levelOf(readings.slice(-half)) - levelOf(readings.slice(0, half));
}

function spreadOf(side: readonly Process[]): number {
  const readings = side.flatMap((process) => process.readings);
  const most = mostOf(readings, ({ value }) => value);
  return mostOf(readings, ({ value }) => most - value);
}

/** `stacks` has the level of each stack. */
export function estimateOf(side: readonly Process[], stacks?: Float64Array): Estimate {
  const sampleSize = mostOf(side, sampleSizeOf);
  // A sample of a large object stands for just that object.
  const leastSampleSize = side[0]?.timeline.type.name === 'inuse_objects' ? 1 : sampleSize;
  const isLoneSample = (value: number): boolean => value > sampleSize && value < LONE_SAMPLE_PERIODS * sampleSize;
  const wholeMs = sumOf(side, ({ readings }) => lengthMsOf(readings));
  const average = (measure: (readings: ProfileTotal[]) => number): number =>
    sumOf(side, ({ readings }) => (measure(readings) * lengthMsOf(readings)) / wholeMs);
  const level = average(levelOf);
  const processes = 1 / (average(lengthMsOf) / wholeMs || 1);
  return {
    level,
    profiles: sumOf(side, ({ readings }) => profilesOf(readings)),
    processes,
    scatter: processes * average((readings) => (levelOf(readings) - level) ** 2),
    samplingVariance: level * sampleSize,
    showsSamples: spreadOf(side) >= leastSampleSize || Boolean(stacks?.some(isLoneSample)),
    jitterVariance: average(jitterOf),
    drift: average(driftOf),
  };
}

/**
 * The difference of two levels that chance could give. Processes show how much they differ. What the sampler alone
 * would give counts as one more of them, and is all there is to go by with one process on each side.
 */
export function differenceNoiseOf(a: Estimate, b: Estimate): number {
  const expected = a.showsSamples || b.showsSamples ? (a.samplingVariance + b.samplingVariance) / 2 : 0;
  const variance = (expected + a.scatter + b.scatter) / (a.processes + b.processes - 1);
  const ofProcesses = variance / a.processes + variance / b.processes;
  return NOISE_DEVIATIONS * Math.sqrt(ofProcesses + a.jitterVariance + b.jitterVariance);
}

export const isMoving = ({ drift, level, jitterVariance }: Estimate): boolean =>
  Math.abs(drift) > Math.max(MOVING_SHARE * level, MOVING_DEVIATIONS * 2 * Math.sqrt(jitterVariance));

/**
 * Positive if `a` is gaining on `b`. A process may have been warm before its first profile, and so older than it seems.
 * That shows as one side that moves while the other does not.
 */
export function gainOf(a: Estimate, b: Estimate): number {
  const [mover, other] = Math.abs(a.drift) > Math.abs(b.drift) ? [a, b] : [b, a];
  return isMoving(mover) && other.drift / mover.drift < PACE_SHARE ? a.drift - b.drift : 0;
}
