import { type Block, type Bridges, eachEntry, type Points, type Stream, scopeOf, typeIn } from '../block/block.ts';
import { isInAny, type TimeRange } from '../common/time.ts';
import type { SampleType } from '../profile/sample-types.ts';
import { matchesSource } from '../profile/source.ts';
import { type Selection, selectTimelines, type Timeline } from '../timeline/timelines.ts';
import { stacksThrough } from './focus.ts';

/** All of a block but its stacks. */
export type Outlined = Pick<Block, 'streams' | 'totals' | 'bridges'> & { points: Omit<Points, 'residentBytes'> };

/**
 * The selected points of a block, without their stacks. A query keeps only this of each block, so that its memory
 * follows the profiles that it selects and not the blocks that it reads.
 */
export class Outline implements Outlined {
  readonly streams: Stream[] = [];
  readonly points: Outlined['points'];
  readonly bridges?: Bridges;
  /** Each profile's total under the focused function, or its whole total when there is none. */
  values: Float64Array;
  /** For each stream, where it starts in the block. */
  readonly streamOrigins: number[] = [];
  private readonly wholeTotals: Float64Array;
  /** Each point's place in the block, unless all are selected. */
  private readonly origins?: Int32Array;
  private readonly blockPoints: number;

  /** With `ranges`, only the points in them are taken. */
  constructor(block: Outlined, selection: Selection, type: SampleType, ranges?: readonly TimeRange[]) {
    const { points, bridges } = block;
    const { timesMs } = points;
    this.blockPoints = timesMs.length;
    const selected = block.streams.filter((one) => typeIn(one, type.name) && matchesSource(one.source, selection));
    const mayLack = ranges !== undefined || selected.length < block.streams.length;
    const origins = new Int32Array(mayLack ? selected.reduce((sum, { start, end }) => sum + end - start, 0) : 0);
    let end = 0;
    for (const stream of selected) {
      const start = end;
      if (!mayLack) end = stream.end;
      else {
        for (let point = stream.start; point < stream.end; point++) {
          if (!ranges || isInAny(ranges, timesMs[point])) origins[end++] = point;
        }
      }
      if (end === start) continue;
      this.streams.push({ source: stream.source, types: stream.types, period: stream.period, start, end });
      this.streamOrigins.push(stream.start);
    }
    if (end < this.blockPoints) this.origins = origins.slice(0, end);
    this.points = this.origins
      ? { ids: this.gather(points.ids), timesMs: this.gather(timesMs), durationsMs: this.gather(points.durationsMs) }
      : points;
    this.bridges = bridges && {
      skipped: this.gather(bridges.skipped),
      totals: this.gather(bridges.totals),
      cadencesMs: this.gather(bridges.cadencesMs),
    };
    this.wholeTotals = this.gather(block.totals(type.name));
    this.values = this.wholeTotals;
  }

  get pointCount(): number {
    return this.streams.at(-1)?.end ?? 0;
  }

  totals(): Float64Array {
    return this.wholeTotals;
  }

  originOf(point: number): number {
    return this.origins ? this.origins[point] : point;
  }

  /** Turns one value for each of the outline's points into one for each of the block's. */
  scatter(values: Float64Array): Float64Array {
    const { origins } = this;
    if (!origins) return values;
    const scattered = new Float64Array(this.blockPoints);
    for (let point = 0; point < origins.length; point++) scattered[origins[point]] = values[point];
    return scattered;
  }

  /** The reverse of `scatter`. */
  gather(values: Float64Array): Float64Array {
    const { origins } = this;
    if (!origins) return values;
    const gathered = new Float64Array(origins.length);
    for (let point = 0; point < origins.length; point++) gathered[point] = values[origins[point]];
    return gathered;
  }

  /** Narrows the values to the stacks through a function. */
  focusOn(focus: string, block: Block, type: SampleType): void {
    this.values = new Float64Array(this.pointCount);
    if (this.pointCount === 0) return;
    const totals = totalsThrough(focus, block, type);
    for (const [index, stream] of this.streams.entries()) {
      const standsAlone = typeIn(stream, type.name)?.kind === 'delta';
      for (let at = stream.start, point = this.streamOrigins[index], total = 0; at < stream.end; at++) {
        const origin = this.originOf(at);
        if (standsAlone) total = totals[origin];
        else while (point <= origin) total += totals[point++];
        this.values[at] = total;
      }
    }
  }
}

/** For each point, the sum of its entries whose stacks pass through the function. */
export function totalsThrough(focus: string, block: Block, type: SampleType): Float64Array {
  const stacks = stacksThrough(block.symbols(scopeOf(type)), focus);
  const totals = new Float64Array(block.points.timesMs.length);
  eachEntry(block, type.name, { stacks }, (_stack, point, change) => {
    totals[point] += change;
  });
  return totals;
}

/** Timelines read only a block's streams, points and totals, which is what an outline has. */
export const timelinesOf = (outlines: readonly Outline[], selection: Selection, type: string): Timeline[] =>
  selectTimelines(outlines as unknown as Block[], selection, type);

type TimelinePoints = Pick<Timeline, 'runs' | 'points'>;

export const outlineAt = ({ runs }: TimelinePoints, index: number): Outline => runs[index].block as unknown as Outline;

export const totalAt = (timeline: TimelinePoints, index: number): number =>
  outlineAt(timeline, index).values[timeline.points[index]];

/** What the profiles that a fold has left out after this one add. */
export const bridgeAt = (timeline: TimelinePoints, index: number): number =>
  outlineAt(timeline, index).bridges?.totals[timeline.points[index]] ?? 0;
