// Memory that comes back can still reach the limit on its way.
import { groupBy } from '../collections.ts';
import { limitBytesOf } from '../detect/memory.ts';
import { floorOf } from '../detect/series.ts';
import { namingCall } from '../detect/stacks.ts';
import type { ProcessHistory } from '../history/history.ts';
import type { Assessment } from '../model/assessment.ts';
import { bestOf, mostOf, sumOf } from '../statistics.ts';
import { rfc3339 } from '../time.ts';
import type { Study } from './study.ts';

const NEAR_SHARE = 0.8;
/** A peak has come back when the heap has since fallen to this share of it. */
const RETURNED_SHARE = 0.75;
const PARTS_SHOWN = 3;
const LEAST_PART_SHARE = 0.1;

/** The peak that came nearest to a limit and was given back, and what it had added. */
export function peaksOf(study: Study, running: readonly ProcessHistory[]): Assessment['peaks'] {
  const peaks = running.flatMap((process) => {
    const [heap, limitBytes] = [process.totals.inuse_space, limitBytesOf(process, study.memoryLimitBytes)];
    if (!heap || !limitBytes || mostOf(heap.values, Number) < limitBytes / 4) return [];
    const { values } = heap;
    const floor = floorOf(values);
    const peak = bestOf([...values.keys()], (at) => (floor[at] <= RETURNED_SHARE * values[at] ? values[at] : 0));
    const usedBytes =
      mostOf(process.residentBytes.values, Number) ||
      values[peak] * (study.tableOf(process, 'inuse_space')?.runtime.headroom.usual ?? 1);
    if (floor[peak] > RETURNED_SHARE * values[peak] || usedBytes < NEAR_SHARE * limitBytes) return [];
    return { process, peak, trough: values.indexOf(floor[peak], peak), liveBytes: values[peak], limitBytes };
  });
  if (peaks.length === 0) return undefined;
  const { process, peak, trough, liveBytes, limitBytes } = bestOf(peaks, (one) => one.liveBytes / one.limitBytes);
  const table = study.tableOf(process, 'inuse_space');
  if (!table) return undefined;
  const addedBy = (rows: number[]): number => sumOf(rows, (row) => table.values[row][peak] - table.values[row][trough]);
  const leastBytes = LEAST_PART_SHARE * addedBy([...table.stacks.keys()]);
  const madeOf = [...groupBy(table.stacks.keys(), (row) => namingCall(table.stacks[row]).frame.function)]
    .map(([name, rows]) => ({ function: name, bytes: addedBy(rows) }))
    .filter(({ bytes }) => bytes >= leastBytes)
    .sort((a, b) => b.bytes - a.bytes)
    .slice(0, PARTS_SHOWN);
  return { instance: process.source.instance, at: rfc3339(table.timesMs[peak]), liveBytes, limitBytes, madeOf };
}
