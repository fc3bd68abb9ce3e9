import { type Block, typeIn } from '../block/block.ts';
import { ALLOCATION_COUNT } from '../block/codec.ts';
import { LIVE_TYPES } from '../sample-types.ts';
import { sourceKey } from '../source.ts';
import type { Symbols } from '../symbols.ts';
import { ALL_TIME, rangeOf, SECOND_MS } from '../time.ts';
import { selectDistinctLanes, type Timeline } from '../timeline/timelines.ts';
import type { History, ProcessHistory, Series, Track } from './history.ts';
import { HISTORY_TYPES } from './lifetimes.ts';
import { type Spell, spellsOf } from './mixed.ts';
import { trackOf } from './tracks.ts';

export function historyOf(digest: Block): History {
  return historyFrom(
    digest.symbols('live'),
    processesOf(() => digest),
  );
}

export function historyFrom(symbols: Symbols, processes: ProcessHistory[]): History {
  return {
    symbols,
    processes: processes.filter(({ isMixed }) => !isMixed),
    mixed: processes.filter(({ isMixed }) => isMixed),
    ...rangeOf(processes),
  };
}

/** Presents a digest as processes. They hold only their totals, and call `open` when asked for more. */
export function processesOf(open: () => Block): ProcessHistory[] {
  const digest = open();
  return lanesOf(digest).flatMap((lifetimes, lane) => {
    const ofLane = lifetimes.map((lifetime, place) => ({
      ...factsOf(digest, lifetime),
      ...trackReaders(open, lane, place),
    }));
    for (let i = 1; i < ofLane.length; i++) if (!ofLane[i].isMixed) ofLane[i - 1].successor = ofLane[i];
    return ofLane;
  });
}

const lanesByDigest = new WeakMap<Block, Spell[][]>();

function lanesOf(digest: Block): Spell[][] {
  const heapTrackOf = (timeline: Timeline): Track => trackOf(digest, timeline, timeline.type.name);
  const lanes =
    lanesByDigest.get(digest) ??
    selectDistinctLanes([digest], ALL_TIME, HISTORY_TYPES).map((lane) => spellsOf(lane, heapTrackOf));
  lanesByDigest.set(digest, lanes);
  return lanes;
}

type TrackReaders = Pick<ProcessHistory, 'track' | 'allocations'>;

function trackReaders(open: () => Block, lane: number, place: number): TrackReaders {
  return {
    track(type) {
      const digest = open();
      const timeline = lanesOf(digest)[lane][place].timelines.get(type);
      return timeline && trackOf(digest, timeline, type);
    },
    allocations() {
      const digest = open();
      const objects = lanesOf(digest)[lane][place].timelines.get('inuse_objects');
      if (!objects?.runs.every(({ stream }) => typeIn(stream, ALLOCATION_COUNT)?.kind === 'cumulative'))
        return undefined;
      // A coarse digest has none.
      return digest.column(ALLOCATION_COUNT).stacks.length > 0 ? trackOf(digest, objects, ALLOCATION_COUNT) : undefined;
    },
  };
}

function factsOf(digest: Block, { startSign, timelines, isMixed }: Spell): Omit<ProcessHistory, keyof TrackReaders> {
  const live = LIVE_TYPES.flatMap((type) => timelines.get(type) ?? []);
  const fromMs = Math.min(...live.map(({ timesMs }) => timesMs[0]));
  const toMs = Math.max(...live.map(({ timesMs }) => timesMs[timesMs.length - 1]));
  const { source } = live[0].runs[live[0].runs.length - 1].stream;
  const idSums = live.map(({ points }) => points.reduce((sum, point) => (sum + digest.points.ids[point]) % 2 ** 48, 0));
  const NANOSECONDS = 1e9;
  return {
    key: `${sourceKey(source)} ${fromMs} ${toMs} ${idSums}`,
    source,
    fromMs,
    toMs,
    startSign,
    isMixed,
    heapPeriodBytes: timelines.get('inuse_space')?.runs[0].stream.period ?? 0,
    totals: Object.fromEntries(live.map(({ type, timesMs, totals }) => [type.name, { timesMs, values: totals }])),
    allocationRate: rateOf(digest, timelines.get('alloc_space'), 1),
    cpuCores: rateOf(digest, timelines.get('cpu'), NANOSECONDS),
    residentBytes: seriesOf(live[0], (index) => digest.points.residentBytes[live[0].points[index]] || undefined),
  };
}

function seriesOf(timeline: Timeline | undefined, valueAt: (index: number) => number | undefined): Series {
  const series: Series = { timesMs: [], values: [] };
  for (const [index, timeMs] of timeline?.timesMs.entries() ?? []) {
    const value = valueAt(index);
    if (value === undefined || !Number.isFinite(value)) continue;
    series.timesMs.push(timeMs);
    series.values.push(value);
  }
  return series;
}

/** A counter as so many `per` a second. */
function rateOf(digest: Block, timeline: Timeline | undefined, per: number): Series {
  return seriesOf(timeline, (index) => {
    const { type, timesMs, totals, points } = timeline as Timeline;
    const perMs =
      type.kind === 'delta'
        ? totals[index] / digest.points.durationsMs[points[index]]
        : (totals[index] - totals[index - 1]) / (timesMs[index] - timesMs[index - 1]);
    return (perMs * SECOND_MS) / per;
  });
}
