import type { Timeline } from '../timeline/timelines.ts';
import { isCollapse } from './lifetimes.ts';

/** The middle of a lifetime is cut into at least this many cells. */
const CELLS = 64;
/** Cells shrink towards the present, so that a fast leak shows in an old process. */
const CELLS_TO_END = 16;
/** They shrink towards the start too, which keeps the shape of a warm-up. */
const CELLS_TO_START = 4;

/**
 * Chooses a few hundred profiles, however long the lifetime: the first, the last, and in each cell of time the one with
 * the lowest total and the one with the highest. Cells are powers of two that only ever merge as the process
 * ages, so thinning what was thinned before gives the same choice as thinning everything at once. They are counted from
 * `originMs`, and not from the epoch, so that the choice does not depend on the time of day.
 * `coarseness` is 1, 2, 4 or 8, and divides the number of cells where a large fleet must fit in memory.
 */
export function thin(
  { timesMs, totals }: Pick<Timeline, 'timesMs' | 'totals'>,
  guardCollapse: boolean,
  coarseness = 1,
  originMs = timesMs[0],
): number[] {
  const last = timesMs.length - 1;
  const kept = new Uint8Array(timesMs.length);
  kept[0] = 1;
  kept[last] = 1;
  for (let index = 0; index <= last; ) {
    const endMs =
      originMs + cellEnd(timesMs[index] - originMs, timesMs[0] - originMs, timesMs[last] - originMs, coarseness);
    let lowest = index;
    let highest = index;
    for (; index <= last && timesMs[index] < endMs; index++) {
      if (totals[index] < totals[lowest]) lowest = index;
      if (totals[index] > totals[highest]) highest = index;
    }
    kept[lowest] = 1;
    kept[highest] = 1;
  }
  const indexes: number[] = [];
  for (let index = 0; index <= last; index++) {
    if (!kept[index]) continue;
    // A slow fall must not turn into a collapse, and so into a restart, by losing its middle.
    const previous = indexes[indexes.length - 1];
    if (guardCollapse && index > 0 && isCollapse(totals[previous], totals[index])) {
      for (let between = previous + 1; between < index; between++) indexes.push(between);
    }
    indexes.push(index);
  }
  return indexes;
}

function cellEnd(timeMs: number, firstMs: number, lastMs: number, coarseness: number): number {
  const toEnd = CELLS_TO_END / coarseness;
  const toStart = Math.max(1, CELLS_TO_START / coarseness);
  const widest = Math.min(((lastMs - firstMs) * coarseness) / CELLS, (lastMs - timeMs) / toEnd);
  for (let size = 2 ** Math.floor(Math.log2(widest)); size > 1; size /= 2) {
    const start = Math.floor(timeMs / size) * size;
    if (lastMs - (start + size) >= toEnd * size && start - firstMs >= toStart * size) return start + size;
  }
  return timeMs + 1;
}
