// Live bytes by stack, from the size of the heap over time and from old-object samples, which have no size.
//
// Sharing the heap among the samples by their number would blame a cache for a leak's growth, since its many young
// samples would each stand for ever more. So the heap is cut into layers by when it grew and stayed grown, and a layer
// goes to the objects that were made at that time and are still there. A cache's samples die and leave its layers to
// the leak's, so it is charged at most the growth of one lifetime of its entries.
import { MIB } from '../../limits.ts';
import { sumOf } from '../../statistics.ts';
import type { Level, OldObject } from './recording.ts';

/** The JVM spreads 256 samples over time. One that stands for much more than its part says nothing of the rest. */
const MOST_LIMIT_SHARE = 1 / 32;
const LEAST_MOST_BYTES = 16 * MIB;

/** For each time, what the heap has not fallen below since. It keeps the first level at which each floor was reached. */
export function floorOf(levels: readonly Level[]): Level[] {
  const floor: Level[] = [];
  for (const level of levels.toSorted((a, b) => a.timeMs - b.timeMs)) {
    let { timeMs } = level;
    while (floor.length > 0 && floor[floor.length - 1].bytes >= level.bytes) ({ timeMs } = floor.pop() as Level);
    floor.push({ timeMs, bytes: level.bytes });
  }
  return floor;
}

/** The levels that samples remember from before `levels` begin. Zero means that there had been no collection yet. */
export function withEarlierLevels(levels: readonly Level[], objects: readonly OldObject[]): Level[] {
  const firstMs = levels.reduce((first, { timeMs }) => Math.min(first, timeMs), Number.POSITIVE_INFINITY);
  return [...objects.filter(({ timeMs, bytes }) => timeMs < firstMs && bytes > 0), ...levels];
}

/** The bytes that each object stands for. They add up to no more than the floor has risen. */
export function shareGrowth(
  floor: readonly Level[],
  objects: readonly OldObject[],
  heapLimitBytes = 0,
): Map<OldObject, number> {
  const mostBytes = Math.max(LEAST_MOST_BYTES, MOST_LIMIT_SHARE * heapLimitBytes);
  const byAge = objects.toSorted((a, b) => a.timeMs - b.timeMs);
  const nowMs = Math.max(floor.at(-1)?.timeMs ?? 0, byAge.at(-1)?.timeMs ?? 0);
  // A stack whose objects are known to last is likelier to have made what lasts.
  const lifetimesMs = new Map(byAge.toReversed().map(({ stack, timeMs }) => [stack, nowMs - timeMs + 1]));
  const weightOf = ({ stack }: OldObject): number => lifetimesMs.get(stack) as number;

  const layers: { objects: OldObject[]; bytes: number }[] = [];
  let next = 0;
  for (const [index, { timeMs, bytes }] of floor.entries()) {
    const first = next;
    while (next < byAge.length && byAge[next].timeMs <= timeMs) next++;
    if (index === 0) continue;
    if (next > first) layers.push({ objects: byAge.slice(first, next), bytes: 0 });
    // Growth with no sample of its own is taken to continue the growth before it.
    if (layers.length > 0) layers[layers.length - 1].bytes += bytes - floor[index - 1].bytes;
  }
  return new Map(
    layers.flatMap(({ objects, bytes }) => {
      const total = sumOf(objects, weightOf);
      return objects.map((object) => [object, Math.floor(Math.min(mostBytes, (bytes * weightOf(object)) / total))]);
    }),
  );
}
