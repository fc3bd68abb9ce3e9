// What one instance holds or does, as an average over the processes of one side of a comparison.
import { obtain } from '../common/collections.ts';
import { sumOf } from '../common/statistics.ts';
import { SECOND_MS } from '../common/time.ts';
import { splitAtRestarts } from '../history/lifetimes.ts';
import type { SampleType } from '../profile/sample-types.ts';
import { sourceKey } from '../profile/source.ts';
import { cadencesOf, skippedAfter } from '../query/cadence.ts';
import { eachHold, stretchesOf } from '../query/holds.ts';
import { bridgeAt, type Outline, outlineAt, totalAt } from '../query/outline.ts';
import type { Weighting } from '../query/weights.ts';
import { eachIncrease, FROM_ZERO } from '../timeline/increases.ts';
import type { Timeline } from '../timeline/timelines.ts';

/** What one profile says of its process, with those that a fold has left out beside it. */
export interface ProfileTotal {
  /** The profile's place in the timeline, and that of the one to subtract from it. */
  index: number;
  base: number;
  timeMs: number;
  /** The time that it stands for. */
  lengthMs: number;
  /** A gauge's level, or a counter's increase per second. */
  value: number;
  profiles: number;
}

export interface Process {
  timeline: Timeline;
  /** In order of time, and at least one. */
  readings: ProfileTotal[];
}

/** One timeline for each process. A fall in `counters`, of the same instances, shows a restart that nothing else does. */
export function byLifetime(timelines: readonly Timeline[], counters: readonly Timeline[]): Timeline[] {
  const keyOf = ({ runs }: Timeline): string => sourceKey(runs[0].stream.source);
  const counterOf = new Map(counters.map((counter) => [keyOf(counter), counter]));
  return timelines.flatMap((timeline) =>
    splitAtRestarts([timeline, counterOf.get(keyOf(timeline)) ?? []].flat()).flatMap(
      (lifetime) => lifetime.timelines.get(timeline.type.name) ?? [],
    ),
  );
}

export function comparedProcessesOf(timelines: readonly Timeline[], type: SampleType): Process[] {
  const processes = timelines.map((timeline): Process => ({ timeline, readings: [] }));
  if (type.kind === 'gauge') {
    for (const stretch of stretchesOf(timelines)) {
      const { timeline, readings } = processes[stretch.timeline];
      eachHold(stretch, timeline.timesMs, (index, startMs, endMs) => {
        const [timeMs, lengthMs] = [timeline.timesMs[index], endMs - startMs];
        if (lengthMs <= 0) return;
        const value = totalAt(timeline, index) + bridgeAt(timeline, index) / lengthMs;
        readings.push({ index, base: FROM_ZERO, timeMs, lengthMs, value, profiles: 1 + skippedAfter(timeline, index) });
      });
    }
  } else {
    const cadences = cadencesOf(timelines);
    for (const [at, process] of processes.entries()) addRates(process, cadences[at]);
  }
  return processes.filter(({ readings }) => readings.length > 0);
}

function addRates({ timeline, readings }: Process, cadenceMs: number): void {
  const { timesMs, points } = timeline;
  eachIncrease(timeline, (index, base) => {
    const [before, tookMs] =
      base === FROM_ZERO
        ? [0, outlineAt(timeline, index).points.durationsMs[points[index]]]
        : [totalAt(timeline, base), timesMs[index] - timesMs[base]];
    const lengthMs = tookMs || cadenceMs;
    const increase = Math.max(0, totalAt(timeline, index) - before);
    const profiles = base === FROM_ZERO ? 1 : 1 + skippedAfter(timeline, index - 1);
    readings.push({
      index,
      base,
      timeMs: timesMs[index],
      lengthMs,
      value: (increase * SECOND_MS) / lengthMs,
      profiles,
    });
  });
}

export const lengthMsOf = (readings: readonly ProfileTotal[]): number => sumOf(readings, ({ lengthMs }) => lengthMs);

export const profilesOf = (readings: readonly ProfileTotal[]): number => sumOf(readings, ({ profiles }) => profiles);

export const levelOf = (readings: readonly ProfileTotal[]): number =>
  sumOf(readings, ({ value, lengthMs }) => value * lengthMs) / (lengthMsOf(readings) || 1);

/** The weights that give each stack's average level, or its whole increase. */
export function weightingOf(processes: readonly Process[], type: SampleType): Weighting {
  const weights = new Map<Outline, Float64Array>();
  const isLevel = type.kind === 'gauge';
  for (const { timeline, readings } of processes) {
    const add = (index: number, weight: number): void => {
      const outline = outlineAt(timeline, index);
      obtain(weights, outline, () => new Float64Array(outline.pointCount))[timeline.points[index]] += weight;
    };
    for (const { index, base, lengthMs } of readings) {
      add(index, isLevel ? lengthMs : 1);
      if (base !== FROM_ZERO) add(base, -1);
    }
  }
  if (!isLevel) return { meaning: 'increase', weights, divisor: 1 };
  return { meaning: 'average', weights, divisor: sumOf(processes, ({ readings }) => lengthMsOf(readings)) || 1 };
}
