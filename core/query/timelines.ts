import { type Block, type Stream, typeIn } from '../block/block.ts';
import { groupBy, obtain } from '../collections.ts';
import type { SampleType } from '../sample-types.ts';
import { instanceKey, matchesSource, PROFILE_LABEL, type Source, type SourceFilter, sourceKey } from '../source.ts';
import type { TimeRange } from '../time.ts';

export interface Selection extends TimeRange, SourceFilter {}

/** A stream that has selected points, with the times of the first and last of them. */
export interface Run extends TimeRange {
  block: Block;
  stream: Stream;
}

/**
 * The streams of one instance that follow each other in time: one process and its successors. An instance has several
 * lanes only while it sends under different labels or sessions at once.
 */
export interface Lane extends TimeRange {
  instance: string;
  runs: Run[];
}

/** One lane's profiles of one sample type, in order of time and each once. The arrays run in parallel. */
export interface Timeline {
  instance: string;
  type: SampleType;
  timesMs: number[];
  totals: number[];
  runs: Run[];
  /** Each profile's place in its run's block. */
  points: number[];
}

const sourceKeys = new WeakMap<Source, string>();

function keyOf({ source }: Stream): string {
  let key = sourceKeys.get(source);
  if (key === undefined) {
    key = sourceKey(source);
    sourceKeys.set(source, key);
  }
  return key;
}

/** Lanes with any of `types`, in an order that does not depend on how the points are spread over blocks. */
export function selectLanes(blocks: readonly Block[], selection: Selection, types: readonly string[]): Lane[] {
  const runs: Run[] = [];
  for (const block of blocks) {
    for (const stream of block.streams) {
      if (!types.some((type) => typeIn(stream, type)) || !matchesSource(stream.source, selection)) continue;
      const run = runOf(block, stream, selection);
      if (run.fromMs <= run.toMs) runs.push(run);
    }
  }
  runs.sort((a, b) => a.fromMs - b.fromMs || (keyOf(a.stream) < keyOf(b.stream) ? -1 : 1));
  const lanesByInstance = new Map<string, Lane[]>();
  for (const sourceRuns of groupBy(runs, ({ stream }) => keyOf(stream)).values()) {
    const { stream, fromMs } = sourceRuns[0];
    const { source } = stream;
    const toMs = sourceRuns.reduce((latest, run) => Math.max(latest, run.toMs), fromMs);
    const lanes = obtain(lanesByInstance, instanceKey(source) + (source.labels[PROFILE_LABEL] ?? ''), () => []);
    const ended = lanes.find((lane) => lane.toMs < fromMs);
    if (ended) Object.assign(ended, { toMs, runs: ended.runs.concat(sourceRuns) });
    else lanes.push({ instance: source.instance, fromMs, toMs, runs: sourceRuns });
  }
  return [...lanesByInstance].sort(([a], [b]) => (a < b ? -1 : 1)).flatMap(([, lanes]) => lanes);
}

function runOf(block: Block, stream: Stream, range: TimeRange): Run {
  const { timesMs } = block.points;
  let fromMs = Number.POSITIVE_INFINITY;
  let toMs = Number.NEGATIVE_INFINITY;
  for (let point = stream.start; point < stream.end; point++) {
    const timeMs = timesMs[point];
    if (timeMs < range.fromMs || timeMs > range.toMs) continue;
    if (timeMs < fromMs) fromMs = timeMs;
    if (timeMs > toMs) toMs = timeMs;
  }
  return { block, stream, fromMs, toMs };
}

export function timelineOf(lane: Lane, typeName: string): Timeline | undefined {
  const withType = lane.runs.filter(({ stream }) => typeIn(stream, typeName));
  if (withType.length === 0) return undefined;
  const type = typeIn(withType[0].stream, typeName) as SampleType;
  const timeline: Timeline = { instance: lane.instance, type, timesMs: [], totals: [], runs: [], points: [] };
  let latestMs = Number.NEGATIVE_INFINITY;
  let isOrdered = true;
  for (const run of withType) {
    const { timesMs } = run.block.points;
    const totals = run.block.totals(typeName);
    for (let point = run.stream.start; point < run.stream.end; point++) {
      const timeMs = timesMs[point];
      if (timeMs < run.fromMs || timeMs > run.toMs) continue;
      isOrdered &&= timeMs > latestMs;
      latestMs = timeMs;
      timeline.timesMs.push(timeMs);
      timeline.totals.push(totals[point]);
      timeline.runs.push(run);
      timeline.points.push(point);
    }
  }
  return isOrdered ? timeline : sortedAndCollapsed(timeline);
}

function sortedAndCollapsed(timeline: Timeline): Timeline {
  const { timesMs, runs, points } = timeline;
  const idOf = (index: number): number => runs[index].block.points.ids[points[index]];
  const compare = (a: number, b: number): number => timesMs[a] - timesMs[b] || idOf(a) - idOf(b);
  const order = timesMs.map((_, index) => index).sort(compare);
  return pick(
    timeline,
    order.filter((index, rank) => rank === 0 || compare(order[rank - 1], index) !== 0),
  );
}

/** The timeline with only the profiles at `indexes`. */
export function pick(timeline: Timeline, indexes: readonly number[]): Timeline {
  const take = <Value>(values: Value[]): Value[] => indexes.map((index) => values[index]);
  const { timesMs, totals, runs, points } = timeline;
  return { ...timeline, timesMs: take(timesMs), totals: take(totals), runs: take(runs), points: take(points) };
}

export function selectTimelines(blocks: readonly Block[], selection: Selection, type: string): Timeline[] {
  return selectLanes(blocks, selection, [type]).flatMap((lane) => timelineOf(lane, type) ?? []);
}
